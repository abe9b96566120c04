"""Seeded searches for a crash: whatever is read is either accepted or refused in a sentence."""

import copy
import csv
import io
import random
from contextlib import suppress

import pytest

from seeplab.errors import InputError
from seeplab.readers.layouts import PACKER, POINTS
from seeplab.readers.terrain import read_terrain
from seeplab.site import files
from seeplab.site.tables import packer
from seeplab.workspace import archives, library, uploads

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ODD_VALUES = [
    0,
    -1,
    1e-9,
    7,
    95.5,
    1e8,
    1e300,
    10**400,
    float("inf"),
    float("nan"),
    True,
    "",
    "dry",
    "1 m/s",
    "1e999 d",
]
ODD_VALUES += ["soil", "a\0b", ".", [], [1], [1, 2], [2, 2], [[0, 1], [0, 1]], [[1, 2, 3]], ["1 m/s"] * 3, {}, [{}]]
ODD_BYTES = [b",", b";", b"\t", b" ", b"\n", b'"', b".", b"-", b"e9", b"e999", b"0", b"99999", b"nan", b"\0", b"\xff"]
ODD_BYTES += [b"(", b" (ft)", b"dry", b"/", b":", b"#", "²".encode(), "٣".encode()]
LANDXML = (
    b'<LandXML><Units><Metric linearUnit="meter"/></Units><Surface><Pnts>'
    b'<P id="1">1000 1000 3</P><P id="2">1000 1900 4</P>'
    b'<P id="3">1009 1000 5</P></Pnts><Faces><F>1 2 3</F></Faces></Surface></LandXML>'
)
AGS4 = b'"GROUP","IPRG"\n"HEADING","LOCA_ID","IPRG_TOP","IPRG_BASE","IPRG_IPRM"\n'
AGS4 += b'"UNIT","","m","m","m/s"\n"DATA","B1","1","3","2E-6"\n'
AGS3 = b'"**IPRM"\n"*HOLE_ID","*IPRM_TOP","*IPRM_BASE","*IPRM_IPRM"\n"<UNITS>","m","m","m/s"\n"B1","1","3","2E-6"\n'


def slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def disturbed(data, dice):
    data = copy.deepcopy(data)
    for _ in range(dice.choice([1, 1, 2])):
        node, key = dice.choice(list(slots(data)))
        action = dice.random()
        if action < 0.25:
            del node[key]
        elif action < 0.35 and isinstance(node, list):
            node.insert(key, copy.deepcopy(dice.choice(node)))
        elif action < 0.6 and isinstance(node[key], float):
            node[key] *= dice.uniform(0.8, 1.2)
        else:
            node[key] = copy.deepcopy(dice.choice(ODD_VALUES))
    return data


def damaged(raw, dice):
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(raw) + 1)
        raw = raw[:at] + dice.choice([b"", *ODD_BYTES]) + raw[at + dice.choice([0, 0, 1, 1, 4, 30]) :]
    return raw


@pytest.mark.parametrize("name", ["stored", *library.examples()])
def test_a_disturbed_project_is_refused_or_saved_without_loss(name, stored, tmp_path):
    folder = stored if name == "stored" else library.copy(library.examples()[name], tmp_path / name)
    base, text, dice, saves = files.load(folder), (folder / "project.toml").read_bytes(), random.Random(name), 0
    for _ in range(250):
        try:
            project = files.validate(disturbed(files.as_data(base), dice), folder)
        except InputError as error:
            assert str(error).endswith((".", "?")) and "\n" not in str(error)
            continue
        if (saves := saves + 1) <= 15:
            assert files.save(project, folder, base) == project == files.load(folder)
            (folder / "project.toml").write_bytes(text)
    assert saves > 15


@pytest.mark.parametrize("name", ["project.toml", "terrain.asc", "boreholes.csv", "logs.csv", "readings.csv"])
def test_a_damaged_file_never_crashes_the_load(stored, name):
    raw, dice, loaded = (stored / name).read_bytes(), random.Random(name), 0
    for _ in range(200):
        (stored / name).write_bytes(damaged(raw, dice))
        with suppress(InputError):
            loaded += bool(files.load(stored))
    assert 0 < loaded < 200


def test_damaged_uploads_never_crash(stored, workbook, tmp_path):
    project, dice = files.load(stored), random.Random(7)
    runs = b"Case,k (m/s),Depth,B1 (m)\n1,1e-6,2,9.5\n2,2e-6,2,9\n3,3e-6,4,8\n4,4e-6,4,7\n5,5e-6,4,6\n6,6e-6,2,5\n"

    def tests(raw):
        sheet = PACKER.sheet(raw, "tests")
        return packer.suggestions(sheet, PACKER.mapping(sheet), project)

    for reader, raw in (
        (lambda raw: read_terrain(raw, "points"), POINTS.template.encode()),
        (tests, b"name,from,to,lugeon\nB1,0,3,12\nB2,3,6,0.5\n"),
        (lambda raw: read_terrain(raw, "surface"), LANDXML),
        (tests, AGS4),
        (tests, AGS3),
        (tests, workbook(Tests=[["material", "lugeon"], ["soil", 3]])),
        (lambda raw: uploads.import_results(raw, "runs.csv", tmp_path / str(dice.random())), runs),
        (archives.unpack, archives.pack(stored)),
    ):
        assert reader(raw)
        for _ in range(100):
            with suppress(InputError):
                reader(damaged(raw, dice))


def test_random_tables_in_random_styles_read_back(read):
    dice = random.Random(3)
    for _ in range(150):
        holes = [
            (
                f"{dice.choice(['ZK', 'B ', '钻孔', '', 'a,b;'])}{i}",
                *(round(dice.uniform(*span), 2) for span in ((0, 70), (0, 60), (60, 99))),
            )
            for i in range(dice.randint(1, 6))
        ]
        delimiter, order, stream = dice.choice(",;\t|"), dice.sample(range(4), 4), io.StringIO()
        mark = dice.choice(".,")
        rows = [
            [name, *(f"{value:.2f}".replace(".", mark) for value in (500_000 + x, 4_100_000 + y, level))]
            for name, x, y, level in holes
        ]
        writer = csv.writer(stream, delimiter=delimiter, quoting=dice.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
        writer.writerows([["Levels, 2024"], []][: dice.randint(0, 2)])
        writer.writerows([row[i] for i in order] for row in [["Borehole", "X (m)", "y", "WATER LEVEL"], *rows])
        raw = stream.getvalue().encode(dice.choice(["utf-8", "utf-8-sig", "utf-16", "gbk"]))
        assert [(hole.name, hole.x, hole.y, hole.measured) for hole in read("boreholes", raw)] == holes, raw
