"""What there is to explore: kernels, units and cores, read from their folders into plain data."""
