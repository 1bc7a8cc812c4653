"""Wrappers of the external tools, and the cache that spares them repeated work."""
