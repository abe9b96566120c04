"""Entries of a project that no stage uses."""

from collections.abc import Iterator

from seeplab.site.placement import noun
from seeplab.site.project import Project


def unused(project: Project) -> Iterator[str]:
    """A sentence for each feature, level or unknown that has no effect in any stage."""
    for key, part in project.features():
        if not part.natural and all(part.name in stage.without for stage in project.stages):
            yield (
                f"The {noun(key)} '{part.name}' has no effect, because it is neither in the natural stage nor in "
                "any other: add a stage that has it, or make it natural."
            )
    for stage in project.stages:
        for name in (name for name in stage.levels if name in stage.without):
            yield f"The level of '{name}' in the stage “{stage.name}” has no effect, because the stage leaves it out."
    in_time = project.transient or any(stage.transient for stage in project.stages)
    for name, material in project.materials.items():
        if (material.range or material.levels) and name not in project.used_materials:
            yield f"The material '{name}' is an unknown, but nothing is made of it: use it, or remove its range."
        if material.storage_range and not in_time:
            yield f"The storage of the material '{name}' is an unknown, but no stage runs in time: remove its range."
