"""What `import seeplab` gives, and how its results print."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import seeplab
import seeplab.site
from seeplab.execution import jobs
from seeplab.steps import inversion
from seeplab.surrogates.protocol import Protocol
from seeplab.surrogates.registry import fit
from seeplab.words import describe


@pytest.mark.parametrize("package", [seeplab, seeplab.site], ids=lambda package: package.__name__)
def test_each_public_name_is_seen_by_dir_and_by_type_checkers(package):
    nodes = ast.walk(ast.parse(Path(package.__file__).read_text(encoding="utf-8")))
    declared = {alias.name: node.module for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names}
    for name in set(package.__all__) - {"__version__"}:
        assert name in dir(package) and getattr(package, name).__module__ == declared[name]
    with pytest.raises(AttributeError, match="no attribute 'Studdy'"):
        package.Studdy  # noqa: B018


def test_importing_the_package_loads_no_library():
    script = "import sys, seeplab, seeplab.site; seeplab.InputError; print(*{'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_every_result_prints_in_a_line_or_two(session_cache):
    study = seeplab.Study(seeplab.demo_project())
    steps = [study.solution(), study.history("Drawdown"), study.mesh_check(), study.sweep(), study.table()]
    steps += [study.effects(), study.comparison(), study.tuning(Protocol(10, 2, ("TPE",))), study.fit()]
    steps += [study.inversion(), study.sensitivity(), study.least_grouting(), study.report()]
    steps += [inversion.optimizer_benchmark(study.context, seeplab.Method("GP", budget=60))]
    results = [step.run() for step in steps]
    what_if, changes, inverted = study.what_if(), {"curtains.Cutoff.depth": 9}, study.inversion().run()
    results += [what_if, what_if.baseline, what_if.solved(changes).run(), what_if.answer(changes)]
    results += [what_if.scenarios().run(), *study.checks().run(), *study.factors(), study.sample()]
    results += [*inverted.estimates, *inverted.consequences, inverted.data_worth, inverted.fit.search]
    results += [study, study.context, study.project, study.project.site(), steps[0], jobs.Job(steps[0])]
    results += [fit("GP", study.table().run()), seeplab.Surrogate()]
    shown = [(type(each).__name__, show(each)) for each in results for show in (repr, str)]
    assert [text[:400] for name, text in shown if len(text) > 300 or name not in text or " at 0x" in text] == []


def test_a_repr_stays_short_however_many_and_long_the_names():
    names = [f"{i} {'very ' * 39}" for i in range(1000)]
    assert len(describe(seeplab.Method(), name=names[0], values=dict.fromkeys(names, 1 / 3), names=names)) < 260
