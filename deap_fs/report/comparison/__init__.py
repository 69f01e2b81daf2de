"""A comparison of searches as JSON, as tables for a paper, in the terminal and as a page."""
