"""Measures one point: build, simulate, synthesize. Workers run this, from data alone."""
