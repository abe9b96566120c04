"""The study as one file to send, and its tables and fields for other programs."""
