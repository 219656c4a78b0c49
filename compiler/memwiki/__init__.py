"""memwiki: a shared memory for coding agents."""
