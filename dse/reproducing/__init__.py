"""Papers as fixed points: each published cell beside what we measure for it."""
