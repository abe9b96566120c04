"""Which cases to run, running them, and what the runs say about each factor."""
