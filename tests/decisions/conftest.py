from pathlib import Path

import pytest
import tomlkit

from seeplab.study import Study
from seeplab.workspace import library

WEIR = Path(__file__).with_name("weir")


@pytest.fixture
def weir(tmp_path):
    return library.copy(WEIR, tmp_path / "weir")


@pytest.fixture(scope="session")
def what_if(session_cache):
    """Of the weir, with its preview built."""
    built = Study.open(WEIR).what_if()
    built.build().run()
    return built


@pytest.fixture
def without_study(own_copy):
    """A coarse example with nothing unknown, so that no sweep comes before its checks."""

    def folder(name):
        file = own_copy(name) / "project.toml"
        data = tomlkit.parse(file.read_text(encoding="utf-8")).unwrap()
        for table in (data, data["domain"], *data["materials"].values()):
            for entry in ("factors", "readings", "range", "levels", "recharge_range"):
                table.pop(entry, None)
        data["stages"] = data.get("stages", [])[:2]
        file.write_text(tomlkit.dumps(data), encoding="utf-8")
        return file.parent

    return folder
