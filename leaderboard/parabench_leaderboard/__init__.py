"""Turns results into a static site."""
