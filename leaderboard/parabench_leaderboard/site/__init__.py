"""The pages and downloads of the static site."""
