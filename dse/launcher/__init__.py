"""`dse cc`: the instructions of a point or a pick, within a team's own build."""
