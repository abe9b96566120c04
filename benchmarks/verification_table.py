"""Solves every problem with a known answer, and rewrites the tables of docs/verification.md."""

from pathlib import Path

from tuning_protocol import markdown

from seeplab.execution.workers import shared_workers
from seeplab.figures.verification import results
from seeplab.verification.run import FAMILIES, solve_all

PAGE = Path(__file__).resolve().parents[1] / "docs" / "verification.md"

if __name__ == "__main__":
    solved = {each.problem: each for each in solve_all(shared_workers(), densities=(1.0,))}
    parts = [PAGE.read_text(encoding="utf-8").partition(f"## {next(iter(FAMILIES))}")[0].rstrip()]
    for family, problems in FAMILIES.items():
        listed = "\n".join(f"- **{each.name}.** {each.statement} ({each.source}.)" for each in problems)
        parts += [f"## {family}", listed, markdown(results([solved[each.name] for each in problems]))]
    PAGE.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
