"""Keeping the wiki worth reading: seeding it, curating it, and purging from it."""
