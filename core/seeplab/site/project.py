"""A site together with its study: the contents of project.toml."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal, Self

from pydantic import Field

from seeplab.errors import InputError
from seeplab.site.base import Feature, Name
from seeplab.site.decisions import Limits, Scenario
from seeplab.site.plan import NATURAL, FactorSpec, Reading, Sample, Stage
from seeplab.site.site import Site
from seeplab.site.targets import with_unchecked_values

STAGED = ("waters", "dams", "curtains", "drains", "galleries", "wells")


@dataclass(frozen=True)
class _Caveats:
    """Two projects with the same entries are equal, whatever files those came from."""

    sentences: tuple[str, ...] = field(default=(), compare=False)


class Project(Site):
    format: Literal[1] = 1
    name: Name = "Untitled"
    description: str = ""
    assumptions: tuple[str, ...] = ()
    """The parts of the model that were not measured, one sentence each."""
    stages: tuple[Stage, ...] = ()
    readings: tuple[Reading, ...] = ()
    factors: tuple[FactorSpec, ...] = ()
    sample: Sample = Field(default_factory=lambda: Sample.model_construct())
    limits: Limits = Field(default_factory=lambda: Limits.model_construct())
    scenarios: tuple[Scenario, ...] = ()
    _caveats: _Caveats = _Caveats()

    @property
    def caveats(self) -> tuple[str, ...]:
        """What was left out of the project's files, or assumed, when they were read. They are not saved."""
        return self._caveats.sentences

    def with_caveats(self, sentences: Iterable[str]) -> Self:
        copy = self.model_copy()
        copy._caveats = _Caveats(tuple(sentences))
        return copy

    @property
    def stage_names(self) -> list[str]:
        return [NATURAL, *(stage.name for stage in self.stages)]

    @property
    def design_stage(self) -> str:
        """The stage that what-ifs and design checks are about: the first steady one after the natural, if any."""
        return next((stage.name for stage in self.stages if stage.transient is None), NATURAL)

    def with_values(self, values: Mapping[str, float]) -> Self:
        """A copy with SI `values` at their targets: see `seeplab.site.targets`.

        Raises InputError if a project file with those values would be refused. The readings are checked only if one of
        them is changed, so that a stage can be shortened for a trial.
        """
        from seeplab.site.files import check_variant

        for target, value in values.items():
            if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"'{target}' needs a finite number in SI units, not {value!r}.", target)
        varied = with_unchecked_values(self, values)
        check_variant(varied, readings=any(target.startswith("readings.") for target in values))
        return varied

    def site(self, stage: str = NATURAL) -> Site:
        """The physical situation in one stage."""
        if stage not in self.stage_names:
            raise InputError(f"There is no stage '{stage}': choose from {', '.join(self.stage_names)}.", "stages")
        chosen = next((other for other in self.stages if other.name == stage), None)

        def present(feature: Feature) -> bool:
            return feature.name not in chosen.without if chosen else feature.natural

        parts = {name: getattr(self, name) for name in Site.model_fields}
        for key in {path.partition(".")[0] for path, _ in self.features()}:
            own = parts[key]
            parts[key] = tuple(filter(present, own)) if isinstance(own, tuple) else own if present(own) else None
        if chosen:
            parts["transient"] = chosen.transient
            parts["waters"] = tuple(
                water.model_copy(update={"level": chosen.levels.get(water.name, water.level)})
                for water in parts["waters"]
            )
        return Site.model_construct(**parts)
