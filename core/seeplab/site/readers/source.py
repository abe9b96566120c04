"""A file's bytes, read within a project's folder and within the stated sizes."""

from math import inf
from pathlib import Path

from seeplab.errors import InputError

MB = 2**20
MAX_PROJECT_BYTES = 10 * MB
MAX_TABLE_BYTES = 50 * MB
MAX_TERRAIN_BYTES = 500 * MB


def refuse_over(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise InputError(f"{name} is {size / MB:,.1f} MB, over the limit of {limit // MB:,} MB for such a file.")


def inside(folder: Path, name: str) -> Path:
    """The existing file `name` of a project. A project never reaches outside its folder, not even through a link."""
    try:
        path = (folder / name.replace("\\", "/")).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise InputError(f"'{name}' lies outside the project's folder: copy the file in, and give only its name.")
        if path.is_file():
            return path
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError):
        raise InputError(f"{name[:60]!r} cannot be the name of a file.") from None
    raise InputError(f"The file '{name}' is missing from the project's folder {folder}.")


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        refuse_over(path.stat().st_size, limit, path.name)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}.") from None


def text_of(raw: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # A table of numbers is not prose: a few accents in one make UTF-8 score worse than GBK, or fail any threshold.
    matches = from_bytes(raw, threshold=inf, cp_isolation=["utf_8", "utf_16", "utf_16_le", "gb18030", "cp1252"])
    # Unmarked UTF-16 can be valid UTF-8 too, but then every other character is null.
    if not (texts := [match for match in matches if str(match).rstrip("\0").count("\0") <= len(raw) / 10]):
        raise InputError(f"{name} is not text that SeepLab can read: save it as UTF-8.")
    return str(max(texts, key=lambda match: "utf_8" in match.could_be_from_charset))
