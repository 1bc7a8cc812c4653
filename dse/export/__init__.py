"""Writes a point or a pick as a folder that needs neither dse nor Python."""
