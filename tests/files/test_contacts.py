"""The contacts between layers: from thicknesses, from bases of every form, and from logs."""

import numpy as np
import pytest

from seeplab.discretize.fingerprint import fingerprint
from seeplab.errors import InputError
from seeplab.execution.store import key
from seeplab.geometry.kriging import Kriging
from seeplab.report.inputs import project_fingerprint
from seeplab.results.steady import solve
from seeplab.review import project_warnings
from seeplab.site import files, layout
from seeplab.site.contacts import log_readings
from seeplab.workspace import archives, library, repair

VALLEY = [[0, 160], [200, 160], [400, 60], [600, 160], [800, 160]]
X, Y = np.meshgrid(np.linspace(0, 800, 17), np.linspace(0, 400, 5))


def data_of(*layers, logs=(), **domain):
    """The `layers` are of sand and then of mud, over rock."""
    names = ("sand", "mud", "silt")[: len(layers)]
    return {
        "domain": {"x": [0, 800], "y": [0, 400], "bottom": -100, "ground": VALLEY} | domain,
        "materials": {name: {"k": "1e-9 m/s" if name == "mud" else "1e-5 m/s"} for name in (*names, "rock")},
        "layers": [
            *({"material": name} | each for name, each in zip(names, layers, strict=True)),
            {"material": "rock"},
        ],
        "waters": [{"name": "river", "face": "ground", "level": 62}],
        "logs": [
            {
                "name": f"L{i}",
                "x": float(x),
                "y": float(y),
                "thickness": dict(zip(names, map(float, found), strict=False)),
            }
            for i, (x, y, *found) in enumerate(logs)
        ],
    }


def site_of(*layers, **others):
    return files.validate(data_of(*layers, **others), ".")


def ground(x):
    return np.interp(x, *np.transpose(VALLEY))


def dipping(x, y):
    return 40 - 0.05 * x + 0.02 * y


def grid_text(z, west=-50.0, south=-50.0):
    east, north = np.meshgrid(west + 100 * np.arange(10), south + 100 * np.arange(6)[::-1])
    rows = "\n".join(" ".join(map(str, row)) for row in z(east, north))
    return f"ncols 10\nnrows 6\nxllcenter {west}\nyllcenter {south}\ncellsize 100\n{rows}\n"


def test_every_form_of_one_plane_gives_the_same_base(tmp_path):
    """The model's x axis points north, from the survey point (1000, 5000)."""
    axes, slope = {"origin": [1000, 5000], "rotation": 90}, np.hypot(0.05, 0.02)
    dip, turn = np.degrees(np.arctan(slope)), np.degrees(np.arctan2(0.02, 0.05))
    spots = [(100, 50), (700, 100), (300, 350)]
    (tmp_path / "picks.csv").write_text(
        "x,y,z\n" + "".join(f"{1000 - y},{5000 + x},{dipping(x, y)}\n" for x, y in spots)
    )
    east, north = np.meshgrid(500 + 100 * np.arange(7), 5900 - 100 * np.arange(11))
    rows = "\n".join(" ".join(map(str, row)) for row in dipping(north - 5000, 1000 - east))
    (tmp_path / "base.asc").write_text(f"ncols 7\nnrows 11\nxllcenter 500\nyllcenter 4900\ncellsize 100\n{rows}")
    for base in (
        {"point": [0, 0, 40], "dip": dip, "dip_direction": turn},
        {"point": [0, 0, 40], "dip": dip, "strike": 90 - turn},
        [[x, y, dipping(x, y)] for x, y in spots],
        "picks.csv",
        "base.asc",
    ):
        project = files.validate(data_of({"base": base}, **axes), tmp_path)
        assert layout.contacts(project, X, Y)[..., 0] == pytest.approx(dipping(X, Y))
        assert files.validate(files.as_data(project), tmp_path) == project
        raised = project.with_values({"layers.0.offset": 3})
        assert layout.contacts(raised, X, Y)[..., 0] == pytest.approx(dipping(X, Y) + 3)


def test_a_dip_direction_turns_beds_and_faults_with_the_survey():
    data = data_of(rotation=30)
    data["materials"]["rock"] |= {"k": ["1 m/s", "1 m/s", "0.01 m/s"], "dip": 90, "dip_direction": 60}
    data["faults"] = [
        {"name": "F", "material": "rock", "point": [400, 0, 0], "width": 2, "dip": 45, "dip_direction": 330}
    ]
    project = files.validate(data, ".")
    assert project.materials["rock"].tensor(project.domain) == pytest.approx(np.diag([0.01, 1, 1]))
    assert project.faults[0].normal(project.domain) == pytest.approx([0, 0.5**0.5, 0.5**0.5])


def test_a_base_is_cut_off_by_the_ground_and_by_earlier_layers_and_a_thickness_dips_with_it():
    project = site_of({"thickness": 5}, {"base": [[0, 200], [800, 0]]}, {"thickness": 10})
    soil, mud, silt = np.moveaxis(layout.contacts(project, X, Y), -1, 0)
    assert mud == pytest.approx(np.minimum(soil, 200 - X / 4)) and silt == pytest.approx(np.minimum(soil, 190 - X / 4))


@pytest.mark.parametrize(
    "base", [30, [[0, 30], [800, 10]], [[0, 0, 30], [800, 0, 5]], {"point": [0, 0, 30], "dip": 3, "strike": 0}]
)
def test_a_base_as_a_factor_moves_as_a_whole(base):
    project = site_of({"base": base})
    lowered = project.with_values({"layers.0.base": 18})
    assert layout.contacts(lowered, X, Y) == pytest.approx(layout.contacts(project, X, Y) - 12)


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        ({"base": 3, "thickness": 3}, "not both"),
        ({"thickness": 3, "follows": "terrain"}, "that the logs give"),
        ({"thickness": 3, "offset": 1}, "give a base"),
        ({"base": {"point": [0, 0, 0], "dip": 5}}, "needs a dip_direction or a strike"),
        ({"base": {"point": [0, 0, 0], "dip": 5, "strike": 5, "dip_direction": 5}}, "not both"),
        ({"base": {"point": [0, 0, 0], "dip": 90, "strike": 5}}, "at most 89"),
        ({"base": {"point": [0, 0, 0], "dip": 5, "dip_dir": 5}}, "did you mean 'dip_direction'"),
        ({"base": [[9, 1], [0, 1]]}, "in order"),
        ({"base": [[5e5, 4e6, 1]]}, "far from the domain"),
        ({"base": "30 m"}, "without quotes"),
        ({"base": "absent.asc"}, "is missing"),
        ({"base": "small.asc"}, "The base small.asc .* does not cover the domain"),
    ],
)
def test_a_faulty_base_is_refused_at_its_layer(tmp_path, layer, words):
    (tmp_path / "small.asc").write_text(grid_text(dipping, west=300))
    with pytest.raises(InputError, match=words) as raised:
        files.validate(data_of(layer), tmp_path)
    assert raised.value.field.startswith("layers.0")


def test_the_file_of_a_base_goes_with_its_project_and_counts_in_its_keys(tmp_path):
    folder = tmp_path / "site"
    folder.mkdir()
    (folder / "base.asc").write_text(grid_text(dipping))
    project = files.save_data(data_of({"base": "base.asc"}), folder)
    assert files.load(library.copy(folder, tmp_path / "copy")) == project
    assert files.load(archives.unpack(archives.pack(folder), "site.zip")).layers == project.layers
    (folder / "base.asc").write_text("ncols 10\n")
    assert repair.faulty_file(folder) == "base.asc"
    repair.replace(folder, "base.asc", "base.asc", grid_text(lambda x, y: dipping(x, y) + 1).encode())
    (folder / "base.asc").write_bytes((folder / "base-2.asc").read_bytes())
    assert files.read_data(folder)["layers"][0]["base"] == "base-2.asc"
    other = files.validate(data_of({"base": "base.asc"}), folder)
    assert key(fingerprint(other.site())) != key(fingerprint(project.site()))
    assert project_fingerprint(other) != project_fingerprint(project)


def test_flat_beds_logged_across_a_valley_carry_the_flow_of_the_same_beds_given_by_level():
    def baseflow(*layers, logs=()):
        data = data_of(*layers, logs=logs, y=[0, 10], bottom=0, recharge="150 mm/year") | {
            "mesh": {"size": [20, 10, 5]}
        }
        data["waters"].append({"name": "regional", "face": "xmin", "level": 90})
        return solve(files.validate(data, ".").site()).flows["river"]

    logs = [(x, 5, ground(x) - 50, 10) for x in (100, 400, 700)]
    assert baseflow({}, {}, logs=logs) == pytest.approx(baseflow({"base": 50}, {"base": 40}), rel=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_noisy_logs_tell_a_soil_from_the_dipping_beds_below_it_which_go_on_beyond_them(seed):
    random = np.random.default_rng(seed)
    x, y = np.linspace(150, 550, 8), random.uniform(50, 350, 8)
    soil, bed = 4 + random.normal(0, 0.5, 8), dipping(x, y) + random.normal(0, 0.3, 8)
    project = site_of({}, {}, logs=np.transpose([x, y, soil, ground(x) - soil - bed]))
    found = layout.contacts(project, X, Y)
    assert abs(found[..., 0] - ground(X) + 4).max() < 1.5 and abs(found[..., 1] - dipping(X, Y)).max() < 2.5
    assert layout.contacts(project, x, y) == pytest.approx(np.transpose([ground(x) - soil, bed]))
    assert "the terrain, as the logs support" in log_readings(project)[0] and "dipping 3." in log_readings(project)[1]


def test_a_row_of_logs_and_one_beside_it_give_the_plane_of_a_dipping_bed():
    places = [(200, 100), (400, 100), (500, 100), (300, 300)]
    project = site_of({}, logs=[(x, y, ground(x) - dipping(x, y)) for x, y in places])
    assert layout.contacts(project, X, Y)[..., 0] == pytest.approx(dipping(X, Y))


def test_a_bed_that_a_valley_has_cut_through_stays_level():
    project = site_of({}, {}, logs=[(100, 0, 60, 10), (300, 0, 10, 10), (400, 0, 0, 0), (700, 0, 60, 10)])
    assert layout.contacts(project, X, Y) == pytest.approx(np.broadcast_to([100, 90], (*X.shape, 2)))


@pytest.mark.parametrize("logs", [[(100, 0, 30)], [(100, 0, 30), (700, 0, 30)]], ids=["one log", "at one height"])
def test_logs_that_cannot_tell_follow_the_terrain_and_say_so_until_the_user_chooses(logs):
    for follows, level in ((None, 30), ("terrain", 30), ("elevation", 130)):
        project = site_of({"follows": follows}, logs=logs)
        assert layout.contacts(project, 400, 0) == pytest.approx([level])
        assert any("The logs cannot tell" in each for each in project_warnings(project)) == (follows is None)


def test_the_terrain_can_be_followed_against_the_logs():
    project = site_of({"follows": "terrain"}, logs=[(100, 0, 110), (400, 0, 10)])
    assert layout.contacts(project, 250, 0) == pytest.approx([135 - 60])
    assert "though the logs support elevation" in log_readings(project)[0]


@pytest.mark.parametrize("follows", [None, "terrain", "elevation"])
def test_any_logs_are_honoured_and_no_layer_is_inverted(follows):
    random = np.random.default_rng(2)
    x, y, found = random.uniform(0, 800, 60), random.uniform(0, 400, 60), random.uniform(-8, 20, (3, 60)).clip(0)
    project = site_of({}, {"follows": follows}, {}, logs=np.transpose([x, y, *found]))
    limits = np.minimum.accumulate(np.vstack([ground(x), layout.contacts(project, x, y).T]))
    assert -np.diff(limits, axis=0) == pytest.approx(found, abs=1e-6)
    assert (np.diff(layout.contacts(project, X, Y)) <= 0).all()


@pytest.mark.parametrize(
    ("logs", "thickness"),
    [
        ([(0, 0, 10), (100, 0, 2)], [10, 8, 6, 4, 2, 2]),
        ([(0, 0, 10), (100, 0, 0)], [10, 5, 0, 0, 0, 0]),
        ([(0, 0, 10), (0, 0, 4)], [7] * 6),
    ],
)
def test_a_layer_varies_evenly_between_logs_and_wedges_out_towards_one_without_it(logs, thickness):
    x = [0, 25, 50, 75, 100, 500]
    assert ground(x) - layout.contacts(site_of({}, logs=logs), x, 0)[:, 0] == pytest.approx(thickness)


@pytest.mark.parametrize("trend", [False, True])
def test_the_errors_of_kriging_are_those_of_leaving_each_point_out(trend):
    random = np.random.default_rng(0)
    at, values = random.uniform(0, 100, (9, 2)), random.normal(size=9)
    left = [Kriging(np.delete(at, i, 0), np.delete(values, i), trend)(*at[i : i + 1].T)[0] for i in range(9)]
    assert Kriging(at, values, trend).errors() == pytest.approx(values - left)
