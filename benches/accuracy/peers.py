"""Scores typecast and its peers on labelled sets, with one model."""

import argparse
import hashlib
import json
import os
import sys
from pathlib import Path
from types import ModuleType

os.environ["BAML_LOG"] = "off"
# Every request is for the meter, on this machine.
os.environ["no_proxy"] = "127.0.0.1"

import with_baml
import with_instructor
import with_langextract
import with_typecast
from log import complete, read_lines
from meter import Meter, send
from score import ACCURACY, COST, Figures, mean_of_sets, score
from task import CONTEXT_TOKENS, SHORT_SETS, Task

SYSTEMS = {
    "typecast": with_typecast,
    "instructor": with_instructor,
    "baml": with_baml,
    "langextract": with_langextract,
}
HEADING = "| Set | System | F1 | Precision | Recall | Invented, % | Calls | Tokens | Seconds |"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benches/run accuracy peers")
    parser.add_argument("--documents", type=int, default=50, help="how many of each set")
    parser.add_argument("--sets", nargs="+", choices=[*SHORT_SETS, "nda"], default=SHORT_SETS)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    arguments = parser.parse_args()
    if arguments.documents < 1:
        parser.error("--documents must be at least 1")
    return arguments


def load_model(url: str, base: str) -> str:
    """Ollama's OpenAI endpoint takes no context size, so a copy of the model holds it."""
    model = f"{base}-accuracy"
    parameters = {"num_ctx": CONTEXT_TOKENS}
    create = {"model": model, "from": base, "parameters": parameters, "stream": False}
    # An empty request loads the model, which would else count toward the first system's time.
    for path, request in [("/api/create", create), ("/api/generate", {"model": model})]:
        status, body = send(url, "POST", path, json.dumps(request).encode())
        if status != 200:
            sys.exit(f"Ollama refused {path}: {body.decode()}")
    return model


def fingerprint(system: ModuleType, task: Task) -> str:
    """Changes with what decides a system's answers, so that no run resumes from stale ones."""
    script = Path(str(system.__file__))
    files = [script, script.with_name("task.py")]
    files += [task.schema_file, task.folder / "docs.jsonl"]
    files.append(task.command if system is with_typecast else script.with_name("requirements.txt"))
    if system is with_langextract:
        files.append(with_langextract.EXAMPLES)
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


def print_table(results: dict[str, dict[str, Figures]]) -> None:
    print(HEADING)
    print("|---" * (HEADING.count("|") - 1) + "|")
    for name, systems in results.items():
        for system, figures in systems.items():
            cells = [str(figures[figure] or "n/a") for figure in ACCURACY + COST]
            print(f"| {name} | {system} | {' | '.join(cells)} |")


def means(sets: list[Figures]) -> Figures:
    return {name: mean_of_sets([figures[name] for figures in sets]) for name in ACCURACY + COST}


def main() -> None:
    arguments = parse_arguments()
    labelled = Path(os.environ["TYPECAST_OUTSIDE"]) / "labelled"
    command = Path(os.environ["TYPECAST_COMMAND"]).resolve()
    meter = Meter(os.environ["TYPECAST_BENCH_URL"])
    model = load_model(meter.upstream, os.environ["TYPECAST_BENCH_MODEL"])

    results: dict[str, dict[str, Figures]] = {}
    for name in arguments.sets:
        task = Task(labelled / name, model, meter.url, command)
        documents = read_lines(task.folder / "docs.jsonl")[: arguments.documents]
        out = Path(os.environ["TYPECAST_RESULTS"]) / model / name
        out.mkdir(parents=True, exist_ok=True)
        results[name] = {}
        for system in arguments.systems:
            log = out / f"{system}-{fingerprint(SYSTEMS[system], task)}.jsonl"
            lines = complete(log, documents, SYSTEMS[system].prepare(task), meter)
            results[name][system] = score(task, documents, lines, out / system)

    sets = list(results.values())
    results["Mean"] = {
        system: means([systems[system] for systems in sets]) for system in arguments.systems
    }
    print(f"\n{model}, the first {arguments.documents} of each set; costs are for one document\n")
    print_table(results)


if __name__ == "__main__":
    main()
