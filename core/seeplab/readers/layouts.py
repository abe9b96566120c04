"""The columns that each kind of table may have, and the headers under which they are recognised."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePath

from seeplab.errors import InputError
from seeplab.readers import formats
from seeplab.readers.ags import ags_tables
from seeplab.readers.conventions import ColumnQuestion, ModelArea, Positions, settled
from seeplab.readers.headers import is_pressure, split_header, suffix
from seeplab.readers.rows import MAX_ROWS, Merged, is_numeric, text
from seeplab.readers.sheet import RawTable, Sheet, find_tables, joined, same_headers
from seeplab.readers.source import MAX_ENTRIES

ORIGIN = "File or worksheet"
"""The header of a column that is added to a series whose rows do not say where they were read."""


@dataclass(frozen=True)
class TableField:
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
    kind: str
    title: str
    fields: tuple[TableField, ...]
    template: str
    """Made-up rows that show the columns."""
    identity: tuple[str, ...]
    """The fields that tell one entry from another."""
    needs: tuple[str, ...] = ()
    """A table is of this kind only if it has one of these, besides its required fields."""
    most_rows: int = MAX_ROWS

    def knows(self, header: str) -> bool:
        return _knows(self.fields, header)

    def tables(self, raw: bytes, name: str) -> list[RawTable]:
        """Every table in the file, the likeliest to be of this kind first."""
        readers = {formats.AGS: lambda content: ags_tables(content, name, self.kind)}
        found = find_tables(raw, name, self.knows, self.most_rows, readers)
        return sorted(found, key=lambda table: (not self._titles(table), not self._suits(table)))

    def preferred(self, tables: Sequence[RawTable]) -> list[RawTable]:
        """Those that an upload starts from: the likeliest, with any that continue it. None if it has a rival."""
        best, others = tables[0], self.alternatives(tables)
        continued = [best, *(table for table in others if same_headers(table, best))]
        entries = [self._identities(table) for table in continued] if others else []
        overlap = sum(map(len, entries)) > len(set().union(*entries))
        return [] if overlap or len(continued) <= len(others) else continued

    def alternatives(self, tables: Sequence[RawTable]) -> list[RawTable]:
        """Those besides the likeliest that could be of this kind too."""
        best = tables[0]

        def lesser(table: RawTable) -> bool:
            return self._titles(best) and not self._titles(table) and self._known(table) < self._known(best)

        return [table for table in tables[1:] if self._suits(table) and not table.spare and not lesser(table)]

    def unaided(self, tables: Sequence[RawTable]) -> list[RawTable]:
        """Those that are read where nobody can be asked: the likeliest, with the rest of it on its worksheet.

        Another worksheet may be a superseded copy or another site's, so only a logger's series goes on across them.
        """
        best = tables[0]
        continued = (table for table in self.alternatives(tables) if same_headers(table, best))
        return [
            best,
            *(each for each in continued if each.worksheet == best.worksheet or self._is_series(best.headers)),
        ]

    def sheet(self, raw: bytes, name: str) -> Sheet:
        return self.joined(self.unaided(self.tables(raw, name)), name)

    def joined(self, tables: Sequence[RawTable], name: str) -> Sheet:
        """The tables' rows. A logger's series is of the instrument that its worksheet or file is named after."""
        sheet = joined(tables, name)
        sheet = sheet.without(self._overflow(sheet)) if tables[0].worksheet else sheet
        if not self._is_series(sheet.headers):
            return sheet
        origins = ("" if re.fullmatch(r"sheet ?\d*", title, re.I) else title for title, _ in sheet.lines)
        rows = tuple((*row, origin or PurePath(name).stem) for row, origin in zip(sheet.rows, origins, strict=True))
        return replace(sheet, headers=(*sheet.headers, ORIGIN), rows=rows)

    def candidates(self, headers: Sequence[str]) -> dict[str, list[int]]:
        """For each field that has any, the columns whose headers suit it best."""
        words, found = list(map(_word, headers)), {}
        for field in self.fields:
            ranks = [field.rank(word) for word in words]
            if best := max(ranks, default=0):
                columns = [i for i, rank in enumerate(ranks) if rank == best]
                found[field.key] = [i for i in columns if _PLAIN_SUFFIX.fullmatch(suffix(headers[i]))] or columns
        return found

    def proposed(self, sheet: Sheet, domain: ModelArea) -> tuple[Positions, ColumnQuestion | None]:
        """The columns that are beyond doubt, for the user to complete, and any question about the others."""
        found = {key: columns[0] for key, columns in self.candidates(sheet.headers).items() if len(columns) == 1}
        try:
            return settled(sheet, found, domain), None
        except ColumnQuestion as question:
            return {key: column for key, column in found.items() if key not in question.doubted}, question

    def mapping(self, sheet: Sheet, domain: ModelArea | None = None, caveats: list[str] | None = None) -> Positions:
        """The recognised columns, if they are beyond doubt and enough.

        The site's `domain` settles some doubts. Given a list of `caveats`, those with a likely answer are noted there.
        """
        found = self.candidates(sheet.headers)
        for field in self.fields:
            if len(columns := found.get(field.key, [])) > 1:
                both = " and ".join(map(sheet.title, columns[:2]))
                raise InputError(f"{sheet.name}: columns {both} could both be '{field.key}': rename one of them.")
            if field.required and not columns:
                raise _lacking(sheet, field)
        return settled(sheet, {key: columns[0] for key, columns in found.items()}, domain, caveats)

    def _overflow(self, sheet: Sheet) -> set[int]:
        """The rows into which an entry's merged cells reach, with nothing new but a remark."""
        known = [i for i, header in enumerate(sheet.headers) if self.knows(header)]
        return {
            number
            for number, (above, row) in enumerate(pairwise(sheet.rows), 1)
            if any(isinstance(row[i], Merged) for i in known)
            and all(cell in ("", above[i]) or (i not in known and not is_numeric(cell)) for i, cell in enumerate(row))
        }

    def _is_series(self, headers: Sequence[str]) -> bool:
        """Whether these are readings that do not say where they were read."""
        found = self.candidates(headers)
        return "of" in self.identity and "of" not in found and bool(found.keys() & self.needs)

    def _titles(self, table: RawTable) -> bool:
        """Whether the table's worksheet is named for this kind, and does not plainly hold another, as "Logger" may."""
        named = self.kind.removesuffix("s") in table.worksheet.casefold()
        foreign = (
            named
            and not self._suits(table)
            and (READINGS._suits(table) and self._known(table) < READINGS._known(table))
        )
        return named and not foreign and not (self is BOREHOLES and LOGS._titles(table))

    def _known(self, table: RawTable) -> int:
        return len(self.candidates(table.headers))

    def _suits(self, table: RawTable) -> bool:
        """Whether the table has the columns of this kind, and no other kind knows more of them."""
        found = self.candidates(table.headers).keys()
        required = {field.key for field in self.fields if field.required} - {"of"}
        complete = required <= found and bool(found & self.needs or not self.needs)
        return complete and all(other._known(table) <= len(found) for other in LAYOUTS.values())

    def _identities(self, table: RawTable) -> set[tuple[str, ...]]:
        found = self.candidates(table.headers)
        columns = [found[key][0] for key in self.identity if key in found]
        origin = [table.worksheet] if "of" in self.identity and "of" not in found else []
        return {(*origin, *(text(cells[i]) for i in columns if i < len(cells))) for _, cells in table.body} - {("",)}


@lru_cache(maxsize=4096)
def _knows(fields: tuple[TableField, ...], header: str) -> bool:
    return any(field.rank(_word(header)) for field in fields)


def _lacking(sheet: Sheet, field: TableField) -> InputError:
    if field.key in "xy" and any(re.fullmatch(r"lat|latitude|纬度", _word(header)) for header in sheet.headers):
        return InputError(f"{sheet.name} is in degrees of longitude and latitude: give x and y in metres.")
    present = ", ".join(header[:30] for header in sheet.headers[:20] if header) or "none"
    return InputError(
        f"{sheet.name} has no column '{field.key}' ({field.label.lower()}); its headers are: {present}. "
        "Give one that name, or upload the file on the Projects screen and say which it is."
    )


_BELOW = re.compile(r"depth|below|bgl|bgs|btoc|mbg|\bdip\b|tov m[pv]|埋深")
_PLAIN_SUFFIX = re.compile(r"|[cmk]?m|ft|feet|m ?asl|min|.*/.*", re.I)
"""Of two headers with one name, such as "x" and "x_usft", one without a suffix or with one of these is read."""


def _word(header: str) -> str:
    """The header's name, bare. A level that is said to lie below something is a depth, whatever else it is called."""
    header = unicodedata.normalize("NFKC", header).casefold()
    name, unit = (header, "") if is_pressure(suffix(header)) else split_header(header)
    word = re.sub(r"[\W_]", "", name)
    level = re.search(r"water|level|swl|^g?wl|measured|reading|stand(?![pai])|水位", word) and not re.match(
        r"ground(?!water)", word
    )
    return "depthtowater" if _BELOW.search(f"{name} {unit.replace('.', '')}") and (level or "swl" in word) else word


def relabelled(sheet: Sheet, mapping: Positions, keep_others: bool = False) -> bytes:
    """The chosen columns as a CSV file under the fields' own headers, so that the choice need not be made again."""
    units = {key: split_header(sheet.headers[column])[1] for key, column in mapping.items()}
    others = [i for i in range(len(sheet.headers)) if keep_others and i not in mapping.values()]
    own = [f"{key} ({unit})" if unit else key for key, unit in units.items()]
    return sheet.as_csv([*mapping.values(), *others], [*own, *(sheet.headers[i] for i in others)])


_HOLE = r"(borehole|bore|bh|hole|drillhole|boring|(observation|monitoring)?well|piezometer)(name|id|no|number|nr)?"
_NAMES = rf"{_HOLE}|钻孔|钻孔编号|钻孔号|钻孔名称|孔号"
_IDS = r"id|label|point|station|location|locaid|site|put|peilbuis|locatie|名称|编号"
_LEVELS = (
    r"(measured|observed|static)?((ground)?water(table)?|gw|piezometric)(level|elevation|elev|head|rl)"
    r"|(measured|observed|hydraulic|total)?(level|head)|watertable|g?wl|(实测|地下|稳定)?水位(高程|标高)?"
)
_SOME_LEVEL = rf"observed|reading|(grondwater|water)?stand|({_LEVELS})[a-z]{{0,9}}\d+"
_NAME = TableField("name", "Borehole name", _NAMES, _IDS, required=True)
_X = r"easting|east|x(coord|coordinate)|utm(x|e|easting)|x坐标|坐标x|东坐标|横坐标y?|oost"
_Y = r"northing|north|y(coord|coordinate)|utm(y|n|northing)|y坐标|坐标y|北坐标|纵坐标x?|noord"
_EAST, _NORTH = TableField("x", "Easting", _X, "e", required=True), TableField("y", "Northing", _Y, "n", required=True)
_DEPTH = TableField("depth to water", "Depth to water", r"dtw|dip|埋深")
_COLLAR = TableField(
    "collar",
    "Collar elevation",
    r"(collar|topofcasing|toc)(elevation|level|elev|rl|z)?|孔口(高程|标高)",
    r"(ground|surface|groundsurface)(elevation|level|elev)?|elevation|elev|gl|rl|(地面)?(高程|标高)",
)
_SD = TableField("sd", "Standard deviation", r"std|stdev|stddev|standarddeviation|sigma|uncertainty|标准差")
_MATERIALS = r"layer|stratum|lithology|formation|geology|rocktype|soiltype|岩性|地层|材料"
_FROM = TableField("from", "From depth", r"fromdepth|depthfrom|topdepth|depthtop|depthtotop|起始深度|层顶深度")
_TO = TableField("to", "To depth", r"todepth|depthto|(bottom|base)depth|depth(to)?(bottom|base)|终止深度|层底深度")

BOREHOLES = Layout(
    "boreholes",
    "Boreholes",
    (
        _NAME,
        _EAST,
        _NORTH,
        TableField("measured", "Water level, as an elevation", _LEVELS, _SOME_LEVEL),
        _DEPTH,
        _COLLAR,
        TableField("z", "Piezometer tip elevation", r"(piezometer)?(tip|screen|sensor)(elevation|level|elev|z)?"),
        TableField("tip depth", "Piezometer tip depth", r"(piezometer|screen|sensor)depth|depthtotip"),
        TableField("bottom", "Hole bottom elevation", r"(hole)?(bottom|base)(elevation|level)|孔底(高程|标高)"),
        _SD,
    ),
    "name,x (m),y (m),measured (m),z (m)\nB1,500320,4100140,231.4,\n"
    "B2,500510,4100420,238.9,215\nB3,500700,4100090,dry,\n",
    identity=("name",),
)
LOGS = Layout(
    "logs",
    "Borehole logs",
    (
        _NAME,
        TableField("x", "Easting", _X, "e"),
        TableField("y", "Northing", _Y, "n"),
        TableField("material", "Material", _MATERIALS, r"unit|soil|rock|description"),
        _FROM,
        _TO,
        TableField("thickness", "Thickness", r"thick|layerthickness|厚度|层厚"),
        TableField("top", "Top elevation", r"top(elevation|level|elev)|层顶(高程|标高)"),
        TableField("bottom", "Bottom elevation", r"base|(bottom|base)(elevation|level|elev)|层底(高程|标高)"),
    ),
    "name,x (m),y (m),material,from (m),to (m)\nB1,500320,4100140,Weathered rock,0,24\n"
    "B1,500320,4100140,Fresh rock,24,60\nB2,500510,4100420,Fresh rock,0,45\n",
    identity=("name",),
    needs=("material",),
)
READINGS = Layout(
    "readings",
    "Readings",
    (
        TableField(
            "of", "Borehole or outlet", rf"name|{_NAMES}", rf"{_IDS}|outlet|source|fileorworksheet", required=True
        ),
        TableField("level", "Water level, as an elevation", rf"measured|{_LEVELS}", _SOME_LEVEL),
        _DEPTH,
        _COLLAR,
        TableField("flow", "Flow", r"discharge|q|inflow|outflow|flowrate|流量|涌水量"),
        _SD,
        TableField("flow sd", "Standard deviation of a flow", r"(discharge|q)sd|sdflow"),
        TableField("stage", "Stage", r"工况"),
        TableField("time", "Time since the start", r"t|elapsed|elapsedtime|时间"),
        TableField("date", "Date", r"datetime|timestamp|readingdate|日期|观测日期", r"dag|(peil)?datum"),
        TableField("face", "Tunnel face position", r"faceposition|facechainage|掌子面"),
        TableField("from", "Reach, from the chainage", r"(from|start)(chainage|ch)|(chainage|ch)(from|start)|起点桩号"),
        TableField("to", "Reach, to the chainage", r"(to|end)(chainage|ch)|(chainage|ch)(to|end)|终点桩号"),
    ),
    "of,level (m),flow (L/s),sd (m)\nB1,231.4,,0.1\nB2,238.9,,0.1\nRiver,,4.5,\n",
    identity=("of", "stage", "time", "date", "face", "from", "to"),
    needs=("level", "depth to water", "flow"),
    most_rows=2 * MAX_ENTRIES["readings"],  # Rows without a value are skipped.
)
PACKER = Layout(
    "packer",
    "Packer tests",
    (
        TableField("lugeon", "Lugeon value", r"lu|lugeons|lugeonvalue|透水率|吕荣值?", r"q|value|result"),
        TableField("k", "Conductivity", r"(hydraulic)?conductivity|permeability|渗透系数"),
        TableField("material", "Material", _MATERIALS, r"unit|soil|rock"),
        TableField("name", "Borehole name", _NAMES, _IDS),
        _FROM,
        _TO,
    ),
    "material,lugeon\nWeathered rock,12\nWeathered rock,35\nFresh rock,0.8\nFresh rock,2.5\n",
    identity=("material", "name", "from"),
    needs=("lugeon", "k"),
)
POINTS = Layout(
    "terrain",
    "Terrain",
    (
        _EAST,
        _NORTH,
        TableField("z", "Elevation", r"elevation|elev|height|level|rl|altitude|高程|标高", "h", required=True),
    ),
    "x (m),y (m),z (m)\n500000,4100000,250\n500800,4100000,243\n500000,4100600,255\n500800,4100600,247\n",
    identity=("x", "y"),
)
ALIGNMENT = Layout(
    "alignment",
    "Alignment",
    (
        TableField("chainage", "Chainage", r"ch|chain|station|stationing|sta|pk|kp|桩号|里程", r"km|distance|metrage"),
        _EAST,
        _NORTH,
        TableField(
            "z",
            "Level of the axis",
            r"(tunnel)?(axis|cent(re|er)(line)?|springline)(level|elevation|elev|rl|z)?|(轴线|中心)(高程|标高)",
            r"(design|tunnel)?(level|elevation|elev|rl)|height|h|(设计)?(高程|标高)",
        ),
        TableField(
            "invert", "Level of the invert", r"(invert|floor)(level|elevation|elev|rl|z)?|il|(洞底|底板)(高程|标高)"
        ),
    ),
    "chainage,easting (m),northing (m),level (m)\nK12+340,500100,4100200,212\nK12+640,500400,4100200,215\n"
    "K12+890,500600,4100350,217.5\n",
    identity=("chainage", "x", "y"),
    needs=("z", "invert"),
)
LAYOUTS = {layout.kind: layout for layout in (BOREHOLES, LOGS, READINGS, PACKER)}
