"""The folder of Markdown that is the memory."""
