"""Runs `typecast eval` with the embedded default model, and prints tables."""

import json
import os
import resource
import subprocess
from pathlib import Path
from typing import Any

Scores = dict[str, Any]

OUTSIDE = Path(os.environ["TYPECAST_OUTSIDE"]).resolve()
RESULTS = Path(os.environ["TYPECAST_RESULTS"]).resolve()


def run_eval(out: Path, flags: list[str], cache_parent: Path) -> Scores:
    """The eval's scores, with its CPU seconds per document. A cached request adds none."""
    # The cache, and not the eval's own log, resumes a run: it knows when a prompt has changed.
    for log in out.glob("default-1.*"):
        log.unlink()
    command = [os.environ["TYPECAST_COMMAND"], "eval", "--model=embedded", "--compare=loose"]
    command += ["--yes", f"--cache={cache_parent / 'cache'}", f"--out={out}", *flags]
    before = cpu_seconds()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    scores: Scores = json.loads((out / "results.json").read_bytes())["runs"][0]["scores"]
    return scores | {"cpu": (cpu_seconds() - before) / scores["documents"]}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def print_row(*cells: object) -> None:
    print("| " + " | ".join("n/a" if cell is None else str(cell) for cell in cells) + " |")


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
