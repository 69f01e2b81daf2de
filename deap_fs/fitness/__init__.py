"""Chromosome in, error out. Nothing here knows of searching."""
