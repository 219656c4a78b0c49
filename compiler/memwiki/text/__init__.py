"""Markdown and words: blocks, cutting, escaping and search terms."""
