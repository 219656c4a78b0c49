"""Ranked search over pages and passages, from a disposable index."""
