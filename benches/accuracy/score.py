"""The figures of one system: accuracy from `typecast eval`, and cost from the meter."""

import json
import math
import subprocess
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from log import Line
from task import Schema, Task

ACCURACY = ["f1", "precision", "recall", "invented"]
COST = ["calls", "tokens", "seconds"]
RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    @staticmethod
    def of(share: dict[str, float] | None) -> "Estimate | None":
        """From an eval's results."""
        return Estimate(share["percent"], share["low"], share["high"]) if share else None

    def __str__(self) -> str:
        places = 2 if self.high < 10 else 1
        return f"{self.value:.{places}f} [{self.low:.{places}f}, {self.high:.{places}f}]"


Figures = dict[str, Estimate | None]


def score(task: Task, documents: list[Line], lines: list[Line], out: Path) -> Figures:
    out.mkdir(exist_ok=True)
    (out / "schema.json").write_text(json.dumps(any_values(task.schema)))
    for name, records in [("labels.jsonl", documents), ("predictions.jsonl", lines)]:
        (out / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    command = [str(task.command), "eval", "--schema=schema.json", "--labels=labels.jsonl"]
    command += ["--predictions=predictions.jsonl", "--compare=loose", "--out=."]
    # A gate makes a label that cannot be used an error.
    command += ["--min-accuracy=0"]
    done = subprocess.run(command, cwd=out, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise RuntimeError(done.stderr)

    scores = json.loads((out / "results.json").read_bytes())["runs"][0]["scores"]
    figures = estimates(scores)
    for name in COST:
        figures[name] = mean([line[name] for line in lines])
    return figures


def estimates(scores: dict[str, Any]) -> Figures:
    return {name: Estimate.of(scores[name]) for name in ACCURACY}


def any_values(schema: Schema) -> Schema:
    """The same fields with no types, so that one bad value does not cost a peer the document."""
    fields = {}
    for key, field in schema["properties"].items():
        fields[key] = {"type": "array"} if "items" in field else {}
    return {"type": "object", "properties": fields}


def mean(samples: list[float]) -> Estimate:
    """A percentile bootstrap, as the eval's own intervals are."""
    random = Random(0)
    means = sorted(fmean(random.choices(samples, k=len(samples))) for _ in range(RESAMPLES))
    tail = RESAMPLES // 40
    return Estimate(fmean(samples), means[tail], means[-tail - 1])


def mean_of_sets(estimates: list[Estimate | None]) -> Estimate | None:
    """The sets are independent, so their margins add in quadrature."""
    known = [estimate for estimate in estimates if estimate]
    if len(known) < len(estimates):
        return None
    value = fmean(estimate.value for estimate in known)
    below = math.hypot(*(estimate.value - estimate.low for estimate in known))
    above = math.hypot(*(estimate.high - estimate.value for estimate in known))
    return Estimate(value, value - below / len(known), value + above / len(known))
