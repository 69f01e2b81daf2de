"""The cache, and sending its misses to threads, processes or a cluster."""
