"""Turns patterns into a unit, and proves it right."""
