"""The optional language model: what it is asked, what that may cost, and what is kept."""
