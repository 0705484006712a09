"""Decode audio, measure it and change it."""
