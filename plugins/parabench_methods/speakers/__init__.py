"""Finding the speakers among unlabelled clips, and standardising within each."""
