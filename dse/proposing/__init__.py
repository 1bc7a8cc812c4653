"""Discovers which instructions to propose, and measures them."""
