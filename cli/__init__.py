"""The command line, the review screen, the hook and the MCP server."""
