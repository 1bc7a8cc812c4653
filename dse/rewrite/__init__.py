"""What instructions compute, the rewriting of assembly to use them, and the units of proposed ones."""
