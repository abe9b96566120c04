import io
from pathlib import Path

import pytest

from seeplab.errors import InputError
from seeplab.site import files
from seeplab.workspace import library


@pytest.fixture
def stored(tmp_path):
    """A copy of the stored project of format 1, which names a terrain and all three tables."""
    return library.copy(Path(__file__).parent / "format_1", tmp_path / "stored")


@pytest.fixture
def refused():
    """refused(call, *words) is the InputError that the call raises: one sentence, with those words in it."""

    def check(call, *words):
        with pytest.raises(InputError) as caught:
            call()
        message = str(caught.value)
        assert "\n" not in message and message.endswith((".", "?")), message
        assert all(word in message for word in words), message
        return caught.value

    return check


@pytest.fixture
def read(stored):
    """read(kind, content) is what the stored project makes of that file as its boreholes, logs or readings."""

    def entries(kind, content):
        (stored / "table.dat").write_bytes(content.encode() if isinstance(content, str) else content)
        data = files.read_data(stored) | {"readings": [], "logs": []}
        data["layers"] = [
            {"material": "soil", "thickness": 5},
            {"material": "grout", "thickness": 5},
            {"material": "rock"},
        ]
        return getattr(files.validate(data | {kind: "table.dat"}, stored), kind)

    return entries


@pytest.fixture
def workbook():
    def build(**tabs):
        from openpyxl import Workbook

        book, buffer = Workbook(), io.BytesIO()
        for title, rows in tabs.items():
            tab = book.create_sheet(title)
            for row in rows:
                tab.append(row)
        book.save(buffer)
        return buffer.getvalue()

    return build
