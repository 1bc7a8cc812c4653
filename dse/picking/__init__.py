"""Chooses one hardware configuration for a workload, and a kernel variant for each of its jobs."""
