"""Proposed instructions: what they compute, their units, and the rewriting of assembly to use them."""
