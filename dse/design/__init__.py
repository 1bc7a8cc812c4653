"""Designs as plain data: jobs, hardware, points, and the spaces that hold them."""
