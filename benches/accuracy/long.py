"""Scores the embedded default model on long documents."""

import argparse
import json
import os
import shutil
from pathlib import Path

import pdfplumber
from embedded import OUTSIDE, RESULTS, Scores, print_heading, print_row, run_eval
from score import estimates

WAYS = ["whole", "parts", "skim"]
# The default size would leave most agreements in one piece.
PART_SIZE = "--part-size=8000"
# The set's authors have a model judge these, since no exact comparison fits.
FREE_TEXT = ["use_of_proceeds", "borrowing_request", "authorized_officer_definition"]

NOTICE = {
    "type": "object",
    "properties": {"company": {"type": "string"}, "employees": {"type": "integer"}},
    "required": ["company", "employees"],
}
NOTICES = {
    "type": "object",
    "properties": {
        "notices": {
            "type": "array",
            "description": "Every row of the table of layoff notices, in order.",
            "items": NOTICE,
        }
    },
    "required": ["notices"],
}


def labelled(name: str, chosen: slice, run: str, flags: list[str]) -> Scores:
    folder = OUTSIDE / "labelled" / name
    out = RESULTS / "long" / run
    out.mkdir(parents=True, exist_ok=True)
    documents = out / "labels.jsonl"
    lines = (folder / "docs.jsonl").read_bytes().splitlines(keepends=True)
    documents.write_bytes(b"".join(lines[chosen]))
    inputs = [str(documents), f"--labels={documents}", f"--schema={folder / 'schema.json'}"]
    return run_eval(out, [*inputs, *flags], out)


def table_label(pdf: Path) -> dict[str, object]:
    """The rows as pdfplumber reads them. The summary on the last page has other columns."""
    with pdfplumber.open(pdf) as file:
        rows = [row for page in file.pages for table in page.extract_tables() for row in table]
    notices = [row for row in rows if len(row) == 7][1:]
    return {"notices": [{"company": row[3], "employees": int(str(row[5]))} for row in notices]}


def table() -> Scores:
    pdf = OUTSIDE / "files" / "pdf-table-long.pdf"
    out = RESULTS / "long" / "table"
    for folder in ["documents", "labels"]:
        os.makedirs(out / folder, exist_ok=True)
    shutil.copy(pdf, out / "documents" / "table.pdf")
    (out / "labels" / "table.json").write_text(json.dumps(table_label(pdf)))
    (out / "schema.json").write_text(json.dumps(NOTICES))
    flags = [f"{out}/documents", f"--labels={out}/labels", f"--schema={out}/schema.json"]
    return run_eval(out, [*flags, PART_SIZE], out)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run accuracy long")
    parser.add_argument("--agreements", type=int, default=20, help="how many of the set nda")
    parser.add_argument("--skip", type=int, default=12, help="how many were used in tuning")
    runs = [*WAYS, "table", "credit"]
    parser.add_argument("--runs", nargs="+", choices=runs, default=runs)
    arguments = parser.parse_args()

    results: dict[str, Scores] = {}
    for run in arguments.runs:
        if run == "table":
            results["A table of 633 rows"] = table()
        elif run == "credit":
            skips = [f"--compare=terms.{field}=skip" for field in FREE_TEXT]
            results["A credit agreement"] = labelled("credit", slice(1), run, skips)
        else:
            chosen = slice(arguments.skip, arguments.skip + arguments.agreements)
            scores = labelled("nda", chosen, run, [f"--read={run}", PART_SIZE])
            results[f"{arguments.agreements} agreements, `--read {run}`"] = scores

    print_heading("Documents", "F1", "Precision", "Recall", "Calls", "CPU seconds")
    for name, scores in results.items():
        shares = [estimates(scores)[figure] for figure in ["f1", "precision", "recall"]]
        print_row(name, *shares, f"{scores['calls']:.1f}", f"{scores['cpu']:.0f}")


if __name__ == "__main__":
    main()
