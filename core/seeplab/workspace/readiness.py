"""What later steps would refuse in a project that is valid in itself, found before it is saved."""

from seeplab.errors import InputError
from seeplab.site.factors import factors
from seeplab.site.project import Project


def check_sample(project: Project, saved: Project) -> None:
    """Raise InputError if the sample's settings differ from those `saved` and cannot be met."""
    if project.sample != saved.sample and (varied := factors(project)):
        from seeplab.sampling.samples import sample

        sample([factor.column for factor in varied], project.sample)


def check_stages(project: Project, saved: Project) -> None:
    """Raise InputError if a stage that differs from the `saved` one cannot be meshed or bounded. Nothing is solved."""
    from seeplab.discretize.boundary import boundary, check_heads_are_set
    from seeplab.discretize.meshing import build_mesh
    from seeplab.results.transient import step_count
    from seeplab.site.stages import starts_unsolved

    harmless = {"materials": saved.materials, "boreholes": saved.boreholes}  # They are not worth a mesh's wait.
    for stage in project.stage_names:
        site = project.site(stage)
        if stage in saved.stage_names and site.model_copy(update=harmless) == saved.site(stage):
            continue
        try:
            conditions = boundary(site, build_mesh(site))
            if site.transient:
                step_count(site)
            if not starts_unsolved(site):
                check_heads_are_set(conditions)
        except InputError as error:
            during = f"In stage '{stage}': " if project.stages else ""
            raise InputError(f"{during}{error}", _field_in(project, stage, error.field)) from None


def _field_in(project: Project, stage: str, field: str) -> str:
    """A stage leaves features out, so its site numbers them otherwise than the project does."""
    part, place, *rest = [*field.split("."), ""]
    if part == "transient" and (number := project.stage_names.index(stage)):
        return f"stages.{number - 1}.{field}"
    if not place.isdigit():
        return field
    name = getattr(getattr(project.site(stage), part)[int(place)], "name", None)
    listed = [getattr(each, "name", None) for each in getattr(project, part)]
    return ".".join(filter(None, [part, str(listed.index(name)) if name else place, *rest]))
