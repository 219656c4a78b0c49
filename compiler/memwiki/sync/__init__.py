"""Exchanging the wiki with a bucket."""
