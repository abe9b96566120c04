"""The engineer's own files, as they were saved, turned into plain data."""
