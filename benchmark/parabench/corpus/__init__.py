"""A task's corpus: fetched, read, measured, split and guarded."""
