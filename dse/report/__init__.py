"""Views of stored results: fronts, tables and plots."""
