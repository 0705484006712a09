"""Errors, files, threads and the terminal."""
