"""The MCP server: a few small tools over the same functions as the command line."""
