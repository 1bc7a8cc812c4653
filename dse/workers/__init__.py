"""Runs tasks in this process or on Ray. The workspace joins that to the store."""
