"""Adding memwiki's hooks to agents, and taking them out again."""
