"""Running work and keeping its results: a keyed store, worker processes, steps and background jobs."""
