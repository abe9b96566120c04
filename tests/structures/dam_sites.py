"""Small sites with dams and curtains, as the data of a project."""

import numpy as np

from seeplab.site.checks import check
from seeplab.site.project import Project
from seeplab.verification.problem import block, material, water

GRAVITY_SECTION = {"material": "Tight", "base": 20, "crest": 40, "base_width": 16, "crest_width": 4}
ARCH = [[14, -50], [0, -20], [0, 20], [14, 50]]
SQUARE = [[-10, -10], [10, -10], [10, 10], [-10, 10], [-10, -10]]


def project(data):
    built = Project.model_validate(data)
    check(built)
    return built


def site(data):
    return project(data).site()


def flat(**domain):
    """Level ground at 20 m, 160 m long and 100 m wide."""
    data = block([-80, 80], 20, 1e-5, y=[-50, 50], **domain) | {"mesh": {"size": [8, 10, 4]}}
    data["materials"] |= {"Tight": material(1e-11), "Grout": material(1e-7)}
    return data


def dammed(**dam):
    """A dam across it, between a reservoir at 38 m and a tailwater at 22 m."""
    waters = [water("Up", "ground", 38, x=[-80, -20]), water("Down", "ground", 22, x=[50, 80])]
    return flat() | {
        "dam": ({} if "section" in dam else GRAVITY_SECTION) | {"material": "Tight"} | dam,
        "waters": waters,
    }


def curtain(name="Wall", **keys):
    return {"name": name, "material": "Grout", "thickness": 2} | ({} if "bottom" in keys else {"depth": 10}) | keys


def turned(data, degrees):
    """The site with level ground, turned about the origin. Its waters must be on the ground."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))

    def turn(points):
        return (np.array(points, float) @ [[cos, sin], [-sin, cos]]).tolist()

    def outlined(part):
        (west, east), (south, north) = (part.get(axis) or data["domain"][axis] for axis in "xy")
        corners = part.get("outline") or [[west, south], [east, south], [east, north], [west, north]]
        return {key: value for key, value in part.items() if key not in "xy"} | {"outline": turn(corners)}

    new = data | {"domain": outlined(data["domain"]), "waters": list(map(outlined, data["waters"]))}
    new["curtains"] = [each | {"line": turn(each["line"])} for each in data.get("curtains", ())]
    return new | ({"dam": data["dam"] | {"axis": turn(data["dam"]["axis"])}} if "dam" in data else {})
