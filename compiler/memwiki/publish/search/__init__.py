"""Full-text search that a static host can serve. `docs/site.md` describes the files."""
