"""What instructions compute, in a form that ignores how they spell it."""
