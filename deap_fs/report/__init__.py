"""Results as JSON, terminal tables and an HTML page."""
