"""Scores that need no model."""
