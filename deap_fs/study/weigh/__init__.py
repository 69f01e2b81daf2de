"""The workflow of `weigh`: how much each column should count in a distance."""
