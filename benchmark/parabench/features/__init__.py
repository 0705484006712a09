"""Extract features, and keep them in the cache."""
