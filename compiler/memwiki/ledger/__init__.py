"""From spool files and transcripts to one append-only record per session."""
