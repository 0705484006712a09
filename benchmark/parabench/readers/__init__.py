"""Tables, folders and manifests as tasks."""
