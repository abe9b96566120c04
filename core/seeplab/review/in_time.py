"""Warnings about how a transient stage starts, and about the faces that advance in it."""

from collections.abc import Iterator

from seeplab.site import layout
from seeplab.site.bores import bore_of
from seeplab.site.drives import drives
from seeplab.site.open_zones import open_zones
from seeplab.site.site import Site
from seeplab.site.stages import earlier_stage, starts_unsolved


def _zones_without_storage(site: Site) -> Iterator[str]:
    for drive in drives(site):
        for zone in open_zones(site, drive.part):
            middle = bore_of(site, drive.part).at([(zone.start + zone.end) / 2])
            name = list(site.materials)[layout.material_at(site, middle)[0]]
            material = site.materials[name]
            if not material.specific_storage and (site.saturated or not material.specific_yield):
                yield (
                    f"The material '{name}' stores no water, so the inflow of '{drive.name}' will have too low a peak "
                    "there: give it a specific_storage and a specific_yield."
                )


def _interpolated_start(site: Site) -> Iterator[str]:
    if site.transient and earlier_stage(site) and starts_unsolved(site):
        yield (
            f"The start is interpolated from the mesh of stage '{site.transient.after}', which has other waters or "
            "structures. The first steps also even out the difference between the meshes: check them on a finer one."
        )


RULES = (_zones_without_storage, _interpolated_start)
