"""What a user can ask of a memory. The command line, MCP and HTTP all call these functions."""
