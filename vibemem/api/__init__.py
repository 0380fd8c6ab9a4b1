"""The Python API, which the command line, the search UI and the MCP server use too. It checks, and calls down."""
