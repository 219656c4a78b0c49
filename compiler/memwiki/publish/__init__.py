"""The wiki as a static site."""
