"""The columns that each kind of table may have, and the headers under which they are recognised."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass

from seeplab.errors import InputError
from seeplab.site.readers.cells import split_header
from seeplab.site.readers.sheet import Sheet, read_sheet

Mapping = dict[str, int]
"""The position of each field's column."""


@dataclass(frozen=True)
class Field:
    key: str
    """Its own header, which outranks any other."""
    label: str
    usual: str
    """A pattern for other headers, in lower case and without spaces or punctuation."""
    vague: str = ""
    """One for headers that count only if there is no better."""
    required: bool = False

    def rank(self, word: str) -> int:
        patterns = (re.escape(self.key.replace(" ", "")), self.usual, self.vague)
        return next((3 - i for i, pattern in enumerate(patterns) if word and re.fullmatch(pattern, word)), 0)


@dataclass(frozen=True)
class Layout:
    title: str
    fields: tuple[Field, ...]
    template: str
    """Made-up rows that show the columns."""

    def knows(self, header: str) -> bool:
        return any(field.rank(_word(header)) for field in self.fields)

    def sheet(self, raw: bytes, name: str) -> Sheet:
        return read_sheet(raw, name, self.knows, self.title.casefold().split()[0].removesuffix("s"))

    def candidates(self, sheet: Sheet) -> dict[str, list[int]]:
        """For each field that has any, the columns whose headers suit it best."""
        words, found = list(map(_word, sheet.headers)), {}
        for field in self.fields:
            ranks = [field.rank(word) for word in words]
            if best := max(ranks):
                found[field.key] = [i for i, rank in enumerate(ranks) if rank == best]
        return found

    def mapping(self, sheet: Sheet) -> Mapping:
        """The recognised columns, if they are beyond doubt and enough."""
        found = self.candidates(sheet)
        for field in self.fields:
            if len(columns := found.get(field.key, [])) > 1:
                both = " and ".join(map(sheet.title, columns[:2]))
                raise InputError(f"{sheet.name}: columns {both} could both be '{field.key}': rename one of them.")
            if field.required and not columns:
                raise _lacking(sheet, field)
        return {key: columns[0] for key, columns in found.items()}


def _lacking(sheet: Sheet, field: Field) -> InputError:
    if field.key in "xy" and any(re.fullmatch(r"lat|latitude|纬度", _word(header)) for header in sheet.headers):
        return InputError(f"{sheet.name} is in degrees of longitude and latitude: give x and y in metres.")
    present = ", ".join(header[:30] for header in sheet.headers[:20] if header) or "none"
    return InputError(f"{sheet.name} has no column '{field.key}' ({field.label.lower()}); its headers are: {present}.")


_BELOW = re.compile(r"depth|below|bgl|bgs|btoc|mbg|\bdip\b|埋深")


def _word(header: str) -> str:
    """The header's name, bare. A level that is said to lie below something is a depth, whatever else it is called."""
    header = header.replace("水位".encode("gbk").decode(), "水位")  # The one header whose GBK is valid UTF-8.
    header = unicodedata.normalize("NFKC", header).casefold()
    name, unit = split_header(header)
    word = re.sub(r"[\W_]", "", name)
    level = re.search(r"water|level|swl|^g?wl|measured|reading|水位", word) and not re.match(r"ground(?!water)", word)
    return "depthtowater" if _BELOW.search(f"{name} {unit.replace('.', '')}") and (level or "swl" in word) else word


def relabelled(sheet: Sheet, mapping: Mapping, keep_others: bool = False) -> bytes:
    """The chosen columns as a CSV file under the fields' own headers, so that the choice need not be made again."""
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter="," if sheet.delimiter == " " else sheet.delimiter)
    units = {key: split_header(sheet.headers[column])[1] for key, column in mapping.items()}
    others = [i for i in range(len(sheet.headers)) if keep_others and i not in mapping.values()]
    own = [f"{key} ({unit})" if unit else key for key, unit in units.items()]
    writer.writerow([*own, *(sheet.headers[i] for i in others)])
    writer.writerows(zip(*map(sheet.texts, [*mapping.values(), *others]), strict=True))
    return stream.getvalue().encode("utf-8-sig")


_HOLE = r"(borehole|bore|bh|hole|drillhole|boring|(observation|monitoring)?well|piezometer)(name|id|no|number|nr)?"
_NAMES = rf"{_HOLE}|钻孔|钻孔编号|钻孔号|钻孔名称|孔号"
_IDS = r"id|label|point|station|location|locaid|site|名称|编号"
_LEVELS = (
    r"(measured|observed|static)?((ground)?water(table)?|gw|piezometric)(level|elevation|elev|head|rl)"
    r"|(measured|observed|hydraulic|total)?(level|head)|watertable|g?wl|(实测|地下|稳定)?水位(高程|标高)?"
)
_SOME_LEVEL = rf"observed|reading|({_LEVELS})[a-z]{{0,9}}\d+"
_NAME = Field("name", "Borehole name", _NAMES, _IDS, required=True)
_X = r"easting|east|x(coord|coordinate)|utm(x|e|easting)|x坐标|坐标x|东坐标"
_Y = r"northing|north|y(coord|coordinate)|utm(y|n|northing)|y坐标|坐标y|北坐标"
_EAST, _NORTH = Field("x", "Easting", _X, "e", required=True), Field("y", "Northing", _Y, "n", required=True)
_DEPTH = Field("depth to water", "Depth to water", r"dtw|dip|埋深")
_COLLAR = Field(
    "collar",
    "Collar elevation",
    r"(collar|topofcasing|toc)(elevation|level|elev|rl|z)?|孔口(高程|标高)",
    r"(ground|surface|groundsurface)(elevation|level|elev)?|elevation|elev|gl|rl|(地面)?(高程|标高)",
)
_SD = Field("sd", "Standard deviation", r"std|stdev|stddev|standarddeviation|sigma|uncertainty|标准差")
_MATERIALS = r"layer|stratum|lithology|formation|geology|rocktype|soiltype|岩性|地层|材料"
_FROM = Field("from", "From depth", r"fromdepth|depthfrom|topdepth|depthtop|depthtotop|起始深度|层顶深度")
_TO = Field("to", "To depth", r"todepth|depthto|(bottom|base)depth|depth(to)?(bottom|base)|终止深度|层底深度")

BOREHOLES = Layout(
    "Boreholes",
    (
        _NAME,
        _EAST,
        _NORTH,
        Field("measured", "Water level, as an elevation", _LEVELS, _SOME_LEVEL),
        _DEPTH,
        _COLLAR,
        Field("z", "Piezometer tip elevation", r"(piezometer)?(tip|screen|sensor)(elevation|level|elev|z)?"),
        Field("tip depth", "Piezometer tip depth", r"(piezometer|screen|sensor)depth|depthtotip"),
        Field("bottom", "Hole bottom elevation", r"(hole)?(bottom|base)(elevation|level)|孔底(高程|标高)"),
        _SD,
    ),
    "name,x (m),y (m),measured (m),z (m)\nB1,500320,4100140,231.4,\n"
    "B2,500510,4100420,238.9,215\nB3,500700,4100090,dry,\n",
)
LOGS = Layout(
    "Borehole logs",
    (
        _NAME,
        Field("x", "Easting", _X, "e"),
        Field("y", "Northing", _Y, "n"),
        Field("material", "Material", _MATERIALS, r"unit|soil|rock|description"),
        _FROM,
        _TO,
        Field("thickness", "Thickness", r"thick|layerthickness|厚度|层厚"),
        Field("top", "Top elevation", r"top(elevation|level|elev)|层顶(高程|标高)"),
        Field("bottom", "Bottom elevation", r"base|(bottom|base)(elevation|level|elev)|层底(高程|标高)"),
    ),
    "name,x (m),y (m),material,from (m),to (m)\nB1,500320,4100140,Weathered rock,0,24\n"
    "B1,500320,4100140,Fresh rock,24,60\nB2,500510,4100420,Fresh rock,0,45\n",
)
READINGS = Layout(
    "Readings",
    (
        Field("of", "Borehole or outlet", rf"name|{_NAMES}", rf"{_IDS}|outlet|source", required=True),
        Field("level", "Water level, as an elevation", rf"measured|{_LEVELS}", _SOME_LEVEL),
        _DEPTH,
        _COLLAR,
        Field("flow", "Flow", r"discharge|q|inflow|outflow|flowrate|流量|涌水量"),
        _SD,
        Field("flow sd", "Standard deviation of a flow", r"(discharge|q)sd|sdflow"),
        Field("stage", "Stage", r"工况"),
        Field("time", "Time since the start", r"t|elapsed|elapsedtime|时间"),
        Field("date", "Date", r"datetime|timestamp|readingdate|日期|观测日期"),
        Field("face", "Tunnel face position", r"faceposition|掌子面"),
    ),
    "of,level (m),flow (L/s),sd (m)\nB1,231.4,,0.1\nB2,238.9,,0.1\nRiver,,4.5,\n",
)
PACKER = Layout(
    "Packer tests",
    (
        Field("lugeon", "Lugeon value", r"lu|lugeons|lugeonvalue|透水率|吕荣值?", r"q|value|result"),
        Field("k", "Conductivity", r"(hydraulic)?conductivity|permeability|渗透系数"),
        Field("material", "Material", _MATERIALS, r"unit|soil|rock"),
        Field("name", "Borehole name", _NAMES, _IDS),
        _FROM,
        _TO,
    ),
    "material,lugeon\nWeathered rock,12\nWeathered rock,35\nFresh rock,0.8\nFresh rock,2.5\n",
)
POINTS = Layout(
    "Terrain",
    (_EAST, _NORTH, Field("z", "Elevation", r"elevation|elev|height|level|rl|altitude|高程|标高", "h", required=True)),
    "x (m),y (m),z (m)\n500000,4100000,250\n500800,4100000,243\n500000,4100600,255\n500800,4100600,247\n",
)
LAYOUTS = {"boreholes": BOREHOLES, "logs": LOGS, "readings": READINGS, "packer": PACKER}
