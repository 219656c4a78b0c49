"""The compile pass, and the ways to run it."""
