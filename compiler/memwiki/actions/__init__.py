"""What a user can do. The command line, the MCP server and the gateway are shells over these."""
