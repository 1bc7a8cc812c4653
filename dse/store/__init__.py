"""What is kept between runs: one SQLite file, the memo in it, and which of its records are stale."""
