"""`derail guard`: one MCP server in front of others. All but `entries` and `prompts` need the extra."""
