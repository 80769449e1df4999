"""Scores the embedded default model on labelled sets: by itself, with examples, and calibrated."""

import argparse
import subprocess
from statistics import fmean

from embedded import OUTSIDE, RESULTS, Scores, print_heading, print_row, run_eval
from score import ACCURACY, Estimate, estimates, mean_of_sets
from task import MAX_OUTPUT_TOKENS, SHORT_SETS

SETUPS = ["plain", "examples", "thorough"]
MAX_ERROR_PERCENT = 5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benches/run accuracy default")
    parser.add_argument("--documents", type=int, default=150, help="how many of each set")
    parser.add_argument("--sets", nargs="+", choices=SHORT_SETS, default=SHORT_SETS)
    parser.add_argument("--setups", nargs="+", choices=SETUPS, default=SETUPS)
    return parser.parse_args()


class Runner:
    """Runs evals of one set. A request that was made before is answered from the cache."""

    def __init__(self, name: str) -> None:
        self.folder = OUTSIDE / "labelled" / name
        self.out = RESULTS / "default" / name
        self.out.mkdir(parents=True, exist_ok=True)
        self.documents = (self.folder / "docs.jsonl").read_bytes().splitlines(keepends=True)

    def flags(self, setup: str) -> list[str]:
        examples = [f"--examples={self.folder / 'examples.jsonl'}"]
        return {"plain": [], "examples": examples, "thorough": [*examples, "--thorough"]}[setup]

    def eval(self, name: str, documents: list[bytes], flags: list[str]) -> Scores:
        out = self.out / name
        out.mkdir(exist_ok=True)
        labels = out / "labels.jsonl"
        labels.write_bytes(b"".join(documents))
        inputs = [str(labels), f"--labels={labels}", f"--schema={self.folder / 'schema.json'}"]
        limit = f"--max-output-tokens={MAX_OUTPUT_TOKENS}"
        return run_eval(out, [*inputs, limit, *flags], self.out)

    def calibrated(self, setup: str, count: int) -> Scores | None:
        """Calibrates on the first half, and scores the second. `None` for too few labels."""
        file = self.out / f"{setup}-calibration.json"
        flags = [*self.flags(setup), f"--max-error={MAX_ERROR_PERCENT}"]
        first, second = self.documents[: count // 2], self.documents[count // 2 : count]
        try:
            self.eval(f"{setup}-first-half", first, [*flags, f"--save-calibration={file}"])
        except subprocess.CalledProcessError:
            return None
        return self.eval(f"{setup}-second-half", second, [*flags, f"--calibration={file}"])


def print_accuracy(name: str, setup: str, runs: list[Scores]) -> None:
    shares = [mean_of_sets([estimates(run)[figure] for run in runs]) for figure in ACCURACY]
    aurocs = [run["ranking"]["auroc"] for run in runs]
    auroc = None if None in aurocs else f"{fmean(aurocs):.2f}"
    calls, cpu = (fmean(run[figure] for run in runs) for figure in ["calls", "cpu"])
    print_row(name, setup, *shares, auroc, f"{calls:.2f}", f"{cpu:.1f}")


def main() -> None:
    arguments = parse_arguments()
    count = arguments.documents
    runs: dict[tuple[str, str], Scores] = {}
    calibrated: dict[tuple[str, str], Scores | None] = {}
    for setup in arguments.setups:
        for name in arguments.sets:
            runner = Runner(name)
            runs[name, setup] = runner.eval(setup, runner.documents[:count], runner.flags(setup))
            calibrated[name, setup] = runner.calibrated(setup, count)

    print(f"\nThe first {count} of each set. CPU seconds leave out requests that were cached.")
    shares = ["F1", "Precision", "Recall", "Invented, %"]
    print_heading("Set", "Setup", *shares, "AUROC", "Calls", "CPU seconds")
    for (name, setup), run in runs.items():
        print_accuracy(name, setup, [run])
    for setup in arguments.setups:
        print_accuracy("Mean", setup, [runs[name, setup] for name in arguments.sets])

    print(f"\nCalibrated for {MAX_ERROR_PERCENT}% on the first half, and scored on the second.")
    print_heading("Set", "Setup", "Accepted values, %", "Wrong among accepted, %")
    for (name, setup), scores in calibrated.items():
        ranking = scores["ranking"] if scores else {}
        figures = [ranking.get(figure) for figure in ["accepted", "wrong_among_accepted"]]
        print_row(name, setup, *(Estimate.of(figure) for figure in figures))


if __name__ == "__main__":
    main()
