"""One piece of work that several agents continue in turn, each in its own native session."""
