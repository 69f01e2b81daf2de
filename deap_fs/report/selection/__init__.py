"""The answer of `select`. The terminal and the page show the same phrases and grids."""
