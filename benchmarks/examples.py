"""The commands on the examples, each a whole process: `python benchmarks/examples.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from timing import header, row, seeplab

from seeplab.workspace.library import examples


def main(scratch: Path) -> None:
    reservoir, tunnel = examples()["reservoir"], examples()["tunnel"]
    # Rows that name one cache share it, in this order.
    works = [
        ("`--help`", "help", ["--help"]),
        ("Reservoir: `solve`", "solve", ["solve", reservoir]),
        ("The same, cached", "solve", ["solve", reservoir]),
        ("Its normal storage stage", "solve", ["solve", reservoir, "--stage", "Normal storage"]),
        ("Reservoir: `study`", "study", ["study", reservoir]),
        ("The same, cached", "study", ["study", reservoir]),
        ("Reservoir: `sweep`", "sweep", ["sweep", reservoir]),
        ("`invert` after it, the comparison included", "sweep", ["invert", reservoir]),
        ("Tunnel: `sweep`", "tunnel", ["sweep", tunnel]),
        ("`study` after it", "tunnel", ["study", tunnel]),
        ("`tune` after it", "tunnel", ["tune", tunnel]),
        ("`verify`", "verify", ["verify"]),
    ]
    header("Work", "Time", "Largest process")
    for title, cache, arguments in works:
        run = seeplab(*arguments, cache=scratch / cache)
        row(title, f"{run.seconds:.2f} s" if run.seconds < 3 else f"{run.seconds:.1f} s", f"{run.gigabytes:.2f} GB")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
