"""The workflow of `select`: which columns to keep, and how sure that is."""
