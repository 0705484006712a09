"""Start a plugin, and check it."""
