"""The hooks, the registry and look-up by name."""
