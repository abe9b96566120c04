"""Warnings about curves of suction that have no effect, or probably have the wrong unit."""

from collections.abc import Iterator

from seeplab.site.site import Site

LEAST_USUAL_ALPHA = 0.05
"""In 1/m. A value in 1/cm, or in 1/kPa for a fine soil, is usually less."""
PERVIOUS = 1e-6
"""In m/s. No soil that is more open than this holds water tens of metres up."""


def _unused_curves(site: Site) -> Iterator[str]:
    for name in site.used_materials:
        material = site.materials[name]
        if material.has_curve and site.saturated:
            cause = "confined" if site.domain.confined else "taken as saturated round the tunnel"
            yield f"The curve of suction of '{name}' has no effect, because the ground is {cause}."
        if material.residual_content and not material.has_curve:
            yield f"The residual water content of '{name}' changes no flow, because it has no curve of suction."


def _alphas(site: Site) -> Iterator[str]:
    for name in site.used_materials if site.has_curves else ():
        material = site.materials[name]
        curve = material.van_genuchten or material.gardner
        if curve and curve.alpha < LEAST_USUAL_ALPHA and min(material.principal) > PERVIOUS:
            yield (
                f"The alpha of '{name}', {curve.alpha:g} 1/m, keeps it wet {1 / curve.alpha:.0f} m above the water "
                "table, which no soil so open does. If the value is in 1/cm, multiply it by 100."
            )


RULES = (_unused_curves, _alphas)
