import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine

from seeplab.readers.grids import KEPT_SIDE
from seeplab.readers.terrain import read_terrain
from seeplab.site import files, layout

X, Y = 5_559_705.125 + 2.5 * np.arange(30), 4_380_220.375 + 2.5 * np.arange(20)
Z = 1000 + 0.25 * np.arange(30) + 2 * np.arange(20)[:, None]
Z[:3, :4] = np.nan
NORTH_UP = Affine(2.5, 0, X[0] - 1.25, 0, -2.5, Y[-1] + 1.25)


def esri(nodata=-9999, place=f"xllcorner {X[0] - 1.25}\nyllcorner {Y[0] - 1.25}\ncellsize 2.5", declared=True):
    rows = "\n".join(" ".join(map(str, row)) for row in np.nan_to_num(Z, nan=nodata)[::-1])
    return f"ncols 30\nnrows 20\n{place}\n{f'NODATA_value {nodata}' * declared}\n{rows}\n"


def xyz(separator=" ", header=""):
    rows = [(x, y, z) for y, row in zip(Y, Z, strict=True) for x, z in zip(X, row, strict=True) if not np.isnan(z)]
    return header + "".join(separator.join(map(str, row)) + "\n" for row in rows[::-1])


def geotiff(z=None, crs="EPSG:31469", transform=NORTH_UP, scale=1.0, unit=None, nodata=-1):
    z = np.nan_to_num(Z, nan=-1)[::-1].astype("float32") if z is None else z
    shape = {"width": z.shape[1], "height": z.shape[0], "count": 1, "dtype": z.dtype}
    with rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", crs=crs, transform=transform, nodata=nodata, **shape) as grid:
            grid.write(z, 1)
            grid.scales, grid.units = [scale], [unit]
        return memory.read()


SAME_GROUND = {
    "esri": lambda: esri().encode(),
    "zero means no data": lambda: esri(0).encode(),
    "no data undeclared": lambda: esri(-32768, declared=False).encode(),
    "float no data": lambda: esri(-3.4028234663852886e38).encode(),
    "cell centres": lambda: esri(place=f"XLLCENTER {X[0]}\nYLLCENTER {Y[0]}\nDX 2.5\nDY 2.5").encode(),
    "decimal commas": lambda: esri().replace(".", ",").replace("\n", "\r\n").encode("utf-16"),
    "geotiff": geotiff,
    "scaled integers": lambda: geotiff(np.nan_to_num(4 * Z, nan=-1)[::-1].astype("int16"), scale=0.25),
    "scaled, with no data undeclared": lambda: geotiff(
        np.nan_to_num(4 * Z, nan=-32768)[::-1].astype("int16"), scale=0.25
    ),
    "-999 undeclared": lambda: esri(-999, declared=False).encode(),
    "a word for no data": lambda: esri(-7).replace("-7.0", "null").replace("-7", "null").encode(),
    "xyz": lambda: xyz().encode(),
    "xyz with a title": lambda: xyz(",", "Survey of May\n\nEasting (m),Northing (m),Elevation\n").encode(),
    "xyz with semicolons": lambda: xyz(";").replace(".", ",").encode(),
    "xyz with spaces and commas": lambda: xyz().replace(".", ",").encode(),
    "xyz with a footer": lambda: (xyz("\t", "x\ty\tz\n") + "Levelled in May 2024\n").encode(),
}


@pytest.mark.parametrize("form", SAME_GROUND)
def test_every_form_gives_the_same_ground_to_the_last_digit(form):
    terrain = read_terrain(SAME_GROUND[form](), "ground")
    for read, true in ((terrain.x, X), (terrain.y, Y), (terrain.z, Z)):
        np.testing.assert_array_equal(read, true)


@pytest.mark.parametrize("whole_metres", [False, True])
def test_scattered_points_reproduce_a_plane_inside_their_outline(whole_metres):
    x, y = np.random.default_rng(1).uniform(0, 60, (2, 900)).round(0 if whole_metres else 3)
    x, y = x[x + y < 90], y[x + y < 90]
    rows = "".join(f"{6e6 + a:.3f},{7e6 + b:.3f},{50 + a / 10 - b / 20:.5f}\n" for a, b in zip(x, y, strict=True))
    terrain = read_terrain(rows.encode(), "points.csv")
    east, north = np.meshgrid(terrain.x - 6e6, terrain.y - 7e6)
    assert np.isnan(terrain.z[east + north > 91]).all()
    inner = (east > 9) & (north > 9) & (east + north < 60)
    np.testing.assert_allclose(terrain.z[inner], (50 + east / 10 - north / 20)[inner], atol=1e-4)


def test_feet_in_a_header_become_metres():
    assert read_terrain(b"x,y,z (ft)\n0,0,100\n9,0,100\n0,9,100\n9,9,100\n", "t").z == pytest.approx(30.48)


@pytest.mark.parametrize(
    ("unit", "size"), [("cm", 0.01), ("ft", 0.3048), ("US survey foot", 1200 / 3937), ("metre", 1)]
)
def test_the_unit_of_a_band_is_converted(unit, size):
    np.testing.assert_allclose(read_terrain(geotiff(unit=unit), "ground").z, Z * size, rtol=1e-12)


def test_a_sea_bed_at_the_depth_of_a_mark_for_no_data_is_ground():
    raw = b"ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 500\n-998 -999\n-1001 -1003\n"
    assert read_terrain(raw, "bed.asc").z.tolist() == [[-1001, -1003], [-998, -999]]


def test_web_mercator_is_read_at_the_equator_where_it_is_true_to_scale():
    terrain = read_terrain(geotiff(crs="EPSG:3857", transform=Affine(2.5, 0, 4e6, 0, -2.5, 1000)), "ground")
    np.testing.assert_array_equal(terrain.z, Z)


def landxml(faces, units='<Metric linearUnit="meter"/>', surfaces=1):
    """A square of 40 by 20 whose south-west and north-east corners are high. Points are northing first."""
    points = ["7000 3000 12", "7000 3040 4", "7020 3040 12", "7020 3000 4"]
    listed = "".join(f'<P id="{i}">{point}</P>' for i, point in enumerate(points, 1))
    body = f'<Definition surfType="TIN"><Pnts>{listed}</Pnts><Faces>{faces}</Faces></Definition>'
    held = "".join(f'<Surface name="S{i}">{body}</Surface>' for i in range(surfaces))
    space = "http://www.landxml.org/schema/LandXML-1.2"
    return f'<?xml version="1.0"?><LandXML xmlns="{space}"><Units>{units}</Units><Surfaces>{held}</Surfaces></LandXML>'


RIDGE, TROUGH = "<F>1 2 3</F><F>1 3 4</F>", "<F>1 2 4</F><F>2 3 4</F>"


def test_a_landxml_surface_keeps_its_own_triangles():
    ridge, trough = (read_terrain(landxml(faces).encode(), "ground.xml") for faces in (RIDGE, TROUGH))
    assert (*ridge.x[[0, -1]], *ridge.y[[0, -1]]) == (3000, 3040, 7000, 7020)
    u, v = np.meshgrid((ridge.x - 3000) / 40, (ridge.y - 7000) / 20)
    np.testing.assert_allclose(ridge.z, 12 - 8 * abs(u - v), atol=1e-5)
    np.testing.assert_allclose(trough.z, 4 + 8 * abs(u + v - 1), atol=1e-5)


def test_a_landxml_point_without_an_elevation_takes_its_faces_with_it():
    terrain = read_terrain(landxml(RIDGE).replace("7000 3040 4", "7000 3040 -9999").encode(), "ground.xml")
    assert np.isnan(terrain.z[0, -1]) and np.nanmin(terrain.z) == pytest.approx(4, abs=1e-4)


def test_a_landxml_surface_in_feet_with_a_hidden_face():
    text = landxml(RIDGE.replace("<F>", '<F i="1">', 1), '<Imperial linearUnit="USSurveyFoot"/>')
    terrain, foot = read_terrain(text.encode(), "ground.xml"), 1200 / 3937
    assert (terrain.x[0], terrain.y[-1], terrain.z[-1, 0]) == pytest.approx((3000 * foot, 7020 * foot, 4 * foot), 1e-9)
    assert np.isnan(terrain.z[0, -1]) and np.isnan(terrain.z).mean() == pytest.approx(0.5, abs=0.01)


REFUSED = [
    (lambda: geotiff(crs="EPSG:3857", transform=Affine(2, 0, 9e5, 0, -2, 8.4e6)), "100 m on its grid is 50 m"),
    (lambda: geotiff(crs='LOCAL_CS["Site",UNIT["foot",0.3048]]'), "the unit 'foot'"),
    (lambda: geotiff(unit="fathom"), "the unit 'fathom'"),
    (lambda: geotiff(np.arange(256, dtype="uint8").reshape(16, 16), nodata=None), "hillshade"),
    (lambda: landxml(RIDGE, surfaces=2).encode(), "the surfaces 'S0', 'S1'"),
    (lambda: landxml(RIDGE, units="").encode(), "linearUnit"),
    (lambda: landxml("<F>1 2 9</F>").encode(), "the corner '9'"),
    (lambda: landxml(RIDGE)[:-30].encode(), "not well-formed"),
    (lambda: esri(place="xllcorner 107.2\nyllcorner 29.4\ncellsize 0.000277").encode(), "degrees"),
    (lambda: b"107.1 29.1 900\n107.2 29.1 950\n107.1 29.2 980\n107.2 29.2 800\n", "degrees"),
    (lambda: b"lon,lat,z\n107.1,29.1,900\n", "degrees"),
    (lambda: geotiff(crs="EPSG:4326", transform=Affine(0.1, 0, 7, 0, -0.1, 46)), "degrees"),
    (lambda: geotiff(crs="EPSG:2232"), "foot"),
    (lambda: geotiff(transform=Affine(2, 1, 5e5, 1, -2, 4e6)), "rotated"),
    (lambda: geotiff()[:200], "damaged"),
    (lambda: esri()[:-300].encode(), "header promises 30 by 20"),
    (lambda: esri().replace("1038.0", "high", 1).encode(), "line 7: 'high'"),
    (lambda: esri().replace("cellsize", "dx").encode(), "cellsize"),
    (lambda: esri().replace("30\nnrows 20", "1000000\nnrows 1000000").encode(), "over the limit"),
    (lambda: geotiff(np.full((3, 3), -1, "int16")), "no elevations"),
    (lambda: xyz().replace("1020.0", "x", 1).encode(), "'x' is not a number"),
    (lambda: b"1 2 3 4\n5 6 7 8\n9 1 2 3\n", "give them headers"),
    (lambda: b"0 0 1\n1.5 1.5 1\n4 4 1\n", "one line"),
]


@pytest.mark.parametrize(("raw", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_an_unusable_terrain_is_refused_with_the_reason(refused, raw, words):
    refused(lambda: read_terrain(raw(), "ground"), words)


def test_a_laboratory_model_is_not_taken_for_degrees():
    raw = b"ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 0.005\n0.10 0.11\n0.10 0.12\n"
    assert read_terrain(raw, "flume.asc").x[1] == 0.0075


def test_turned_axes_and_a_large_grid_keep_the_ground_in_place(small_site):
    east, north = np.meshgrid(np.arange(2000) + 0.5, np.arange(300) + 0.5)
    z = (40 + east / 100 + north / 50).astype("float32")[::-1]
    (small_site / "dem.tif").write_bytes(geotiff(z, "EPSG:32613", Affine(1, 0, 500_000, 0, -1, 4_100_300)))
    data = files.read_data(small_site)
    data["domain"] |= {"ground": "dem.tif", "origin": [501_000, 4_100_100], "rotation": 90}
    domain = files.validate(data, small_site).domain
    assert layout.ground(domain, 80, 15) == pytest.approx(40 + 985 / 100 + 180 / 50, abs=1e-4)
    assert domain.ground.z.size < 30 * 110 < KEPT_SIDE**2


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"z": (60 + np.add.outer(np.arange(20), np.arange(30))).astype("uint8")}, "whole numbers from 0 to 255"),
        ({"crs": "EPSG:3034", "transform": Affine(2, 0, 4e6, 0, -2, 2.8e6)}, "100 m on its grid is 104 m"),
        ({"unit": "height above geoid"}, "taken to be in metres"),
    ],
)
def test_a_doubtful_geotiff_is_read_as_it_stands_with_a_caveat(settings, said):
    terrain = read_terrain(geotiff(nodata=0 if "z" in settings else -1, **settings), "ground.tif")
    assert np.nanmax(terrain.z) == (108 if "z" in settings else np.nanmax(Z))
    assert said in terrain.caveats[0] and not read_terrain(geotiff(), "ground.tif").caveats
