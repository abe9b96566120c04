"""Writing a file so that a reader, or a crash, meets either the old contents or the new."""

import errno
import glob
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

ABANDONED_AFTER = 3600.0
"""Seconds after which no write can still be under way."""
_PARTIAL = "[0-9a-f]" * 32 + ".partial"
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0, 2.0) if os.name == "nt" else ()


def write_atomically(path: Path, *chunks: bytes, durable: bool = True, mode: int = 0o666) -> None:
    """Replace the contents of `path` in one step. With `durable` they also survive a power cut.

    A file that exists keeps its permissions, and a link to it stays a link. A new one gets `mode`, less the umask. An
    OSError names `path`.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f"{_prefix(target)}{uuid4().hex}.partial")
    try:
        old = target.stat() if target.exists() else None
        if old and not os.access(target, os.W_OK):  # a rename would not mind
            raise PermissionError(errno.EACCES, "The file is read-only")
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else mode)) as file:
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if old:
            _copy_permissions(old, draft)
        _replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def remove_drafts(path: Path) -> None:
    """Remove the temporary files that killed writers of this file have left. The caller must hold the file's lock."""
    target = Path(os.path.realpath(path))
    _remove(target.parent, glob.escape(_prefix(target)), 0)


def remove_abandoned(folder: Path) -> None:
    """Remove the temporary files in a folder that are too old to be in use."""
    _remove(folder, ".*", ABANDONED_AFTER)


def _prefix(target: Path) -> str:
    return f".{target.name[:50]}."


def _remove(folder: Path, prefix: str, age: float) -> None:
    for draft in folder.glob(prefix + _PARTIAL):
        with suppress(OSError):
            if not age or time.time() - draft.stat().st_mtime > age:
                draft.unlink()


def _copy_permissions(old: os.stat_result, draft: Path) -> None:
    if hasattr(os, "chown"):
        for owner in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # only an administrator may give a file away
                os.chown(draft, *owner)
    with suppress(OSError):  # some file systems have no permissions
        draft.chmod(stat.S_IMODE(old.st_mode))


def _replace(draft: Path, target: Path) -> None:
    """Rename with retries, since Windows refuses while a reader, such as a virus scanner, has the file open."""
    for pause in _PAUSES:
        try:
            draft.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    draft.replace(target)
