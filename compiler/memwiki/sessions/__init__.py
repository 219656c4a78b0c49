"""From a session's observations to typed facts. Pure: no file, clock or network."""
