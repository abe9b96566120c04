import re
from pathlib import Path


def test_the_examples_on_the_library_page_run(small_site, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")
    monkeypatch.chdir(small_site.rename(small_site.with_name("my-site")).parent)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "sand (m/s)" in capsys.readouterr().out
