"""A thin front for the shell."""
