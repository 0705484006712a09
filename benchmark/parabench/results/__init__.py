"""The result file, scoring, intervals and comparisons."""
