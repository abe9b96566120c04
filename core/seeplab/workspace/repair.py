"""A project that does not open because of a file that it names, and the replacing of that file."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from seeplab.errors import InputError
from seeplab.geometry.surfaces import Terrain
from seeplab.readers.source import inside
from seeplab.readers.terrain import read_terrain
from seeplab.site import files
from seeplab.site.project import Project
from seeplab.workspace import fitting, library


def faulty_file(path: Path) -> str | None:
    """The name of the file that keeps the project from opening. None if it opens, or the fault is its own."""
    with suppress(InputError):
        data = files.read_data(path)
        try:
            files.load(path)
        except InputError as error:
            return files.file_named(data, error.field)
    return None


def stored_file(path: Path, name: str) -> Path | None:
    """The file `name` of the project at `path`, unless it is missing."""
    with suppress(InputError):
        return inside(files.project_file(path).parent, name)
    return None


def replace(path: Path, faulty: str, name: str, raw: bytes) -> None:
    """Store the upload `name` and use it in place of the `faulty` file, which stays in the folder.

    Raises InputError, with nothing changed, if the upload is at fault too.
    """
    with library.added_file(files.project_file(path).parent, name, raw) as stored:
        files.replace_file(path, faulty, stored)


def refitted(path: Path, faulty: str, name: str, raw: bytes) -> fitting.Fit | None:
    """The site laid out afresh on the uploaded terrain, as one in other coordinates needs. None if it cannot be."""
    data = files.read_data(path)
    with suppress(InputError, ValidationError):
        if files.file_named(data, "domain.ground") == faulty:
            terrain = read_terrain(raw, name)
            listed = {key: value for key, value in data.items() if not files.file_named(data, key)}
            unchecked = Project.model_validate(listed | {"domain": data["domain"] | {"ground": terrain}})
            return fitting.fitted(path, unchecked, terrain, fitting.suggested_rotation(unchecked, terrain))
    return None


def new_project(path: Path, fit: fitting.Fit, name: str, raw: bytes) -> Path:
    """What `refitted` made of the project at `path`, as a new project of the user's."""
    data, source = fit.data, files.project_file(path).parent
    with library.draft() as folder:
        for key in files.TABLES:
            if table := files.file_named(data, key):
                with library.added_file(folder, table, inside(source, table).read_bytes()) as stored:
                    data = data | {key: stored}
        with library.added_file(folder, name, raw) as stored:
            if isinstance(data["domain"]["ground"], Terrain):  # A section keeps only a profile of the terrain.
                data = data | {"domain": data["domain"] | {"ground": stored}}
            project = files.save_data(data, folder)
        return library.publish(folder, project, f"{project.name[:170]} (new terrain)")
