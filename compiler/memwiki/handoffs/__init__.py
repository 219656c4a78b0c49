"""Writing handoffs, tracking their state, and preparing what a starting agent receives."""
