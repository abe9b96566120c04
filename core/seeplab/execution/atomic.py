"""Writing a file so that a reader, or a crash, meets either the old contents or the new."""

import os
from pathlib import Path
from uuid import uuid4

PARTIAL = ".partial"


def write_atomically(path: Path, *chunks: bytes, durable: bool = True) -> None:
    """Replace `path` in one step. With `durable` the contents also survive a power cut."""
    draft = path.with_name(f".{uuid4().hex}{PARTIAL}")
    try:
        with draft.open("xb") as file:
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
