"""Between the replica and the wiki's files."""
