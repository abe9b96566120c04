import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from seeplab import __version__
from seeplab.assessment.limits import with_limits
from seeplab.assessment.scenarios import with_scenario
from seeplab.cli.main import app
from seeplab.figures.theme import number
from seeplab.report.inputs import project_fingerprint
from seeplab.report.results import extras
from seeplab.study import Study
from seeplab.surrogates.protocol import FULL
from seeplab.workspace.uploads import import_results

MARKUP = '<script>alert("x")</script> {{7*7}} =1+1'


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.chapters = re.findall("<h2>(.*?)</h2>", html)
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    @property
    def pictures(self):
        """Every address must be an embedded picture, so the file needs nothing else."""
        data = [address.removeprefix("data:image/svg+xml;base64,") for address in self.addresses]
        return [ElementTree.fromstring(base64.b64decode(each, validate=True)) for each in data]


def test_a_calibrated_sites_report_has_every_chapter_and_the_chance_of_exceeding(weir):
    file = weir / "project.toml"
    text = file.read_text(encoding="utf-8").replace(
        'k = "1e-5 m/s"', 'k = "1e-5 m/s"\nrange = ["2e-6 m/s", "5e-5 m/s"]'
    )
    file.write_text(f'{text}\n[[readings]]\nof = "Tail"\nflow = "25 m³/d"\nflow_sd = "2 m³/d"\n', encoding="utf-8")
    study = Study.open(weir)
    study.fit().run()
    assert study.what_if().baseline.calibrated
    leakage = study.checks().run()[0]
    assert leakage.estimate.computed == pytest.approx(25, rel=0.02)
    project = with_limits(study.project, {leakage.limit: 1.08 * leakage.value})
    study = study.variant(with_scenario(project, "Deeper", {"curtains.Cutoff.depth": 16.0}))

    report = study.report().run()
    found = Document(report.html)
    assert re.search(r"[Cc]alibrated: [\d.]+ m³/d passes the line of the dam", found.text)
    assert "ot calibrated:" not in found.text
    assert "estimated error" not in found.text.partition("Design checks")[0]
    assert "the dam's underside, at 0.00 m." in found.text
    main = ["Findings", "Design checks", "Seepage", "Scenarios", "Inversion", "Assumptions", "Model inputs"]
    assert found.chapters[: len(main)] == main
    assert all(title.startswith("Appendix") for title in found.chapters[len(main) :])
    before, _, appendices = found.text.partition("Appendix A")
    assert all(words in appendices and words not in before for words in ("Test scores", "Range analysis", "Seed of"))
    used = report.tables["Values used for the results"]
    assert str(used["Entered"][0]) == "1×10⁻⁵"
    assert used["Used"][0].numbers[""] == study.calibrated().project.materials["Sand"].k != 1e-5
    assert f"{number(leakage.value)} m³/d passes the line" in found.text.partition("Design checks")[0]
    assert study.checks().run()[0].chance == pytest.approx(0.16, abs=0.06)  # one standard deviation above the reading
    assert "The design is marginal on leakage" in found.text.partition("Design checks")[0]
    assert "Chance of exceeding" in report.tables["Design checks"]
    for words in (__version__, "Seed of the sample", "Seed of the inversion", "Error of this mesh", "“Deeper” less"):
        assert words in found.text
    assert len(found.pictures) == report.pictures


def test_the_full_tuning_protocol_is_reported_in_preference_to_the_quick_one(small_site, empty_cache):
    study = Study.open(small_site)
    assert not extras(study)
    for step in (study.tuning(), study.tuning(FULL)):
        study.context.store.put(step.key, "tuned")
        assert [each.key for each in extras(study).values()] == [step.key]


@pytest.mark.parametrize(
    ("example", "check"), [("reservoir", "Uplift"), ("tunnel", "Pressure on the ring"), ("embankment", "Leakage")]
)
def test_each_example_is_checked_in_its_report(without_study, example, check):
    report = Study.open(without_study(example)).report().run()
    assert check in list(report.tables["Design checks"]["Check"])
    assert not re.search("Sample|Models|Inversion|Scenarios", " ".join(report.chapters))
    assert not re.search(r"\b(nan|None)\b", Document(report.html).text)


def test_names_with_markup_or_control_characters_stay_text(weir):
    file = weir / "project.toml"
    text = re.sub('"(Weir|P1|Pond)"', rf"'\1 {MARKUP}'", file.read_text(encoding="utf-8"))
    text = text.replace('"Tail"', r'"\u001b[32mTail\u202e"').replace('"Clay"', r'"Clay\u0007"')
    file.write_text(text.replace("materials.Clay", r'materials."Clay\u0007"'), encoding="utf-8")
    study = Study.open(weir)
    study = study.variant(with_scenario(study.project, MARKUP, {"curtains.Cutoff.depth": 9.0, MARKUP: 1.0}))
    found = Document(study.report().run().html)
    assert "script" not in found.tags
    assert all(f"{name} {MARKUP}" in found.text for name in ("Weir", "P1", "Pond"))
    drawn = [part for picture in found.pictures for part in picture.iter()]
    assert any("P1 <script>" in (part.text or "") for part in drawn)
    assert not any(part.tag.endswith("script") for part in drawn)
    for shown in (found.text, " ".join(part.text or "" for part in drawn)):
        assert "␛[32mTail\ufffd" in shown and "Clay␇" in shown
        assert not re.search("[\x07\x1b\u202e]", shown)


def test_the_findings_point_out_a_doubtful_site(weir):
    with (weir / "project.toml").open("a", encoding="utf-8") as file:
        file.write('[[zones]]\nmaterial = "Clay"\nz = [3, 5]\n')
    study = Study.open(weir)
    findings = Document(study.report().run().html).text.partition("Design checks")[0]
    assert "has no effect, because it is in the air" in findings
    assert f"Project fingerprint {project_fingerprint(study.project)}" in findings


def test_the_command_reports_on_an_imported_table(tmp_path):
    rows = "".join(f"{k}e-6,{depth},{k * depth}\n" for k in (1, 2, 4, 8) for depth in (10, 11, 12))
    import_results(f"k (m/s),Depth (m),Inflow (m³/d)\n{rows}".encode(), "runs.csv", tmp_path / "other")
    result = CliRunner().invoke(app, ["report", str(tmp_path / "other"), "-o", str(tmp_path / "report.html")])
    assert result.exit_code == 0, result.output
    found = Document((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "Appendix B. Models" in found.chapters and "Seepage" not in found.chapters
    assert "not checked by the finite-element model" in found.text
