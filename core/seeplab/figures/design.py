"""The design checks and the search for the least grouting, in words and tables."""

from collections.abc import Mapping, Sequence

import pandas as pd

from seeplab.assessment.grouting import Scheme, Search
from seeplab.assessment.levers import Lever
from seeplab.assessment.limits import Verdict
from seeplab.figures.drawing.contours import tick_text
from seeplab.figures.story import KeyFigure
from seeplab.figures.theme import DEFAULT_UNITS, DisplayUnits, number
from seeplab.site.units import SIZE
from seeplab.words import listed

CHECKS_NOTE = (
    "The margin is the part of the limit that is left. The chance of exceeding it needs an inversion, and carries the "
    "uncertainty of the calibrated unknowns alone."
)
VOLUME = "Grouted ground (m³)"


def percent(share: float, signed: bool = False) -> str:
    decimals = int(abs(share) < 0.0995)
    return f"{round(100 * share, decimals) + 0.0:{'+' * signed},.{decimals}f}%".replace("-", "−")


def lever_text(lever: Lever, value: float, units: DisplayUnits = DEFAULT_UNITS) -> str:
    return units.text(value / SIZE[lever.unit], lever.unit) if lever.log else f"{tick_text(value)} {lever.unit}"


def limits_text(verdicts: Sequence[Verdict]) -> str:
    """A clause, or nothing if there are no limits."""
    over = [each.name.lower() for each in verdicts if not each.passed]
    if over:
        return f"the limit{'s' * (len(over) > 1)} on {listed(over)} {'are' if len(over) > 1 else 'is'} exceeded"
    return "every limit is met" if verdicts else ""


def _chance(verdict: Verdict) -> str | None:
    chance = verdict.chance
    return None if chance is None else "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _verdict(passed: bool) -> str:
    return "✓ Pass" if passed else "✗ Fail"


def checks_summary(verdicts: Sequence[Verdict]) -> str:
    if not any(each.value for each in verdicts):
        return "Nothing is put to the test: no water moves, or the face has not reached the grout ring."
    closest = min(verdicts, key=lambda each: each.margin)
    name, margin = closest.name.lower(), percent(abs(closest.margin))
    if closest.passed:
        text = f"The design meets every limit; the closest is {name}, with a margin of {margin}"
    else:
        failed = sum(not each.passed for each in verdicts)
        text = f"The design fails {failed} of {len(verdicts)} checks; {name} is {margin} over its limit"
    if closest.chance is None:
        return f"{text}."
    text += f", and the chance of exceeding it is {_chance(closest)}."
    riskiest = max(verdicts, key=lambda each: each.chance or 0)
    if (riskiest.chance or 0) < closest.chance + 0.01:
        return text
    return f"{text} The chance is highest for {riskiest.name.lower()}: {_chance(riskiest)}."


def assumed_limits(verdicts: Sequence[Verdict]) -> str:
    """A warning, or nothing."""
    names = [each.name.lower() for each in verdicts if each.limit.assumed]
    return f"Placeholders stand in for the project's own limits on {listed(names)}." if names else ""


def check_figures(verdicts: Sequence[Verdict], units: DisplayUnits = DEFAULT_UNITS) -> list[KeyFigure]:
    return [
        KeyFigure(
            each.name,
            units.text(each.value, each.limit.column.unit),
            note=f"{_verdict(each.passed)}, limit {units.text(each.limit.value, each.limit.column.unit)}",
        )
        for each in verdicts
    ]


def check_table(verdicts: Sequence[Verdict], units: DisplayUnits = DEFAULT_UNITS) -> pd.DataFrame:
    rows = [
        {
            "Check": each.name,
            "Computed": units.text(each.value, each.limit.column.unit),
            "Limit": units.text(each.limit.value, each.limit.column.unit),
            "Verdict": _verdict(each.passed),
            "Margin (%)": 100 * each.margin,
            "Chance of exceeding": _chance(each),
            "Source of the limit": each.limit.source,
        }
        for each in verdicts
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


def _results(verdicts: Sequence[Verdict]) -> dict[str, object]:
    values: dict[str, object] = {each.limit.column.label: each.value for each in verdicts}
    return values | {"Verdict": _verdict(all(each.passed for each in verdicts))}


def stage_table(stages: Mapping[str, Sequence[Verdict]]) -> pd.DataFrame:
    return pd.DataFrame({"Stage": name, **_results(verdicts)} for name, verdicts in stages.items())


def _sizes(search: Search, scheme: Scheme) -> dict[Lever, float]:
    return {lever: scheme.changes.get(lever.target, lever.base) for lever in search.levers}


def search_summary(search: Search) -> str:
    best, present = search.best, search.present
    sizes = listed([f"{lever.name.lower()} {lever_text(lever, size)}" for lever, size in _sizes(search, best).items()])
    if not best.passed:
        return f"No scheme that was tried meets the limits. With the closest, {sizes}, {limits_text(best.verdicts)}."
    if best is present:
        return f"The present scheme, {sizes}, is the least grouting found that meets the limits."
    share = best.volume / present.volume - 1 if present.volume else 0
    against = f", {percent(abs(share))} {'more' if share > 0 else 'less'} than now" if share else ""
    rises = [
        f"{name.lower()} by {percent(best.unlimited[name] / now - 1)}"
        for name, now in present.unlimited.items()
        if best.unlimited[name] > 1.05 * now > 0
    ]
    price = f" It raises what has no limit: {listed(rises)}." if rises else ""
    return (
        f"The least grouting found that meets the limits has {sizes}: {number(best.volume, 'm³')} of grouted "
        f"ground{against}, confirmed by finite elements.{price}"
    )


def search_note(search: Search) -> str:
    """What was searched, and what the answer does not say."""
    ranges = [f"{e.name.lower()} from {' to '.join(lever_text(e, end) for end in e.sampled)}" for e in search.levers]
    notes = [f"{len(search.candidates):,} schemes were previewed, with {listed(ranges)}; all else stays as it is."]
    ends = [e.name.lower() for e, size in _sizes(search, search.best).items() if size == e.sampled[0] > 0]
    if search.best.passed and ends:
        notes.append(f"The answer has the least {listed(ends)} of that range, so less may do.")
    if not search.settled:
        notes.append("The search reached its limit of solves while the preview still promised a better scheme.")
    if search.best.passed:
        notes.append("The search keeps no reserve: tighten the limits to get one.")
    return " ".join(notes)


def scheme_names(search: Search) -> list[str]:
    """For each solved scheme."""
    best = "Recommended" if search.best.passed else "Closest"
    names = [best if each is search.best else f"Trial {n}" for n, each in enumerate(search.solved)]
    return ["Present", *names[1:]]


def scheme_table(search: Search) -> pd.DataFrame:
    """The schemes that were solved."""
    return pd.DataFrame(
        {"Scheme": name}
        | {f"{lever.name.removesuffix(' into the banks')} (m)": size for lever, size in _sizes(search, each).items()}
        | {VOLUME: each.volume, **_results(each.verdicts)}
        for name, each in zip(scheme_names(search), search.solved, strict=True)
    )


def trade_off(search: Search) -> pd.DataFrame:
    """The previewed schemes that let less water through than any with less grout."""
    flow = search.present.verdicts[0].limit.column.label
    return pd.DataFrame(
        {VOLUME: search.volumes[i], flow: search.figures[i, 0]}
        | {f"{lever.name} (m)": search.candidates[i].get(lever.target, lever.base) for lever in search.levers}
        | {"Previewed verdict": _verdict(search.margins[i] >= 0)}
        for i in search.front
    )
