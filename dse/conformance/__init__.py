"""`dse doctor --core`: small programs whose every step is known, and what a departure from them points to."""
