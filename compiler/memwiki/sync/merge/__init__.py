"""What several versions of one file become. Pure, and the same on every machine."""
