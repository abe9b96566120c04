"""What an engineer reads from a solution."""
