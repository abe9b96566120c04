"""The library's ranges and the app's pins agree, and other packages' private names stay in a few known modules."""

import ast
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


def test_each_pin_lies_in_a_range_of_the_library():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    optional = [line for extra in project["optional-dependencies"].values() for line in extra]
    ranges = {each.name: each.specifier for each in map(Requirement, [*project["dependencies"], *optional])}
    lines = [line for file in ROOT.glob("requirements*.txt") for line in file.read_text().splitlines()]
    pins = {each.name: each.specifier for each in map(Requirement, (line for line in lines if line[:1].isalpha()))}
    assert pins.keys() == ranges.keys() - {"seeplab"}
    for name, (pin,) in pins.items():
        assert pin.operator == "==" and pin.version in ranges[name], name
        assert "==" not in str(ranges[name]), name


def uses_a_private_name(file):
    """Of a package that it imports, or of an object other than its own."""
    tree = ast.parse(file.read_text(encoding="utf-8"))
    nodes = list(ast.walk(tree))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)} | {
        "_replace",
        "_asdict",
        "_fields",
        "_exit",
    }
    own |= {getattr(node.target, "id", "") for node in nodes if isinstance(node, ast.AnnAssign)}
    names = [node.attr for node in nodes if isinstance(node, ast.Attribute) and not is_own(node.value)]
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            paths = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
            names += [part for path in paths for part in path.split(".")]
    return any(name.startswith("_") and not name.startswith("__") and name not in own for name in names)


def is_own(node):
    return isinstance(node, ast.Name) and node.id in ("self", "cls")


def test_private_names_are_used_only_by_the_hooks():
    sources = [ROOT / "app.py", *ROOT.glob("core/**/*.py"), *ROOT.glob("pages/**/*.py")]
    found = {file.name for file in sources if uses_a_private_name(file)}
    assert found == {file.name for file in sources if file.stem.endswith("_hook")}
