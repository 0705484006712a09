"""Learners that the methods share."""
