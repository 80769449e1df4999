"""Peak memory of `typecast batch` on a large table, through a mock provider. Linux only.

    memory.py [ROWS [IN:OUT...]]      by default 100000 csv:csv xlsx:xlsx

Each pair of formats runs from nothing, and then resumes with every row done.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing import Process
from pathlib import Path

from mock_provider import serve

FIELDS = "product, sentiment: positive|negative|neutral, stars: int?"
WORDS = "arrived late works well battery cheap solid broke again would buy never love".split()


def rows(count: int) -> Iterator[list[str]]:
    """Reviews of about 200 characters, all different, with no id column."""
    words = random.Random(1)
    yield ["date", "customer", "zip", "review"]
    for number in range(count):
        review = f"Kettle {number}: " + " ".join(words.choices(WORDS, k=32))
        yield ["2031-05-03", f"Customer {number}", f"{number % 99999:05}", review]


def write_table(path: Path, count: int) -> None:
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows(count))
        return
    import xlsxwriter

    # Like Excel, it puts all text in one table of strings, which a reader has to hold.
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows(count)):
            sheet.write_row(number, 0, row)


def peak_megabytes(command: list[str], expected: str) -> float:
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    assert process.stderr
    told = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or expected not in told:
        sys.exit(told)
    return usage.ru_maxrss * 1024 / 1e6


def measure(count: int, formats: list[str], url: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, f"in.{formats[0]}"), Path(folder, f"out.{formats[1]}")
        # A child's peak starts at its parent's size, so this process has to stay small.
        writer = Process(target=write_table, args=(table, count))
        writer.start()
        writer.join()
        command = [os.environ["TYPECAST_COMMAND"], "batch", "--fields", FIELDS, str(table)]
        command += ["--text-field=review", f"--out={output}"]
        command += ["--model=compatible/m", f"--base-url={url}"]
        return peak_megabytes(command, f"{count} ok"), peak_megabytes(command, f"{count} kept")


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    print("| Rows | Input | Output | First run, MB | Resumed, MB |\n|---|---|---|---|---|")
    with serve(lambda _: {"product": "Kettle", "sentiment": "neutral", "stars": None}) as url:
        for pair in sys.argv[2:] or ["csv:csv", "xlsx:xlsx"]:
            formats = pair.split(":")
            first, resumed = measure(count, formats, url)
            print(f"| {count:,} | {' | '.join(formats)} | {first:.0f} | {resumed:.0f} |", flush=True)


if __name__ == "__main__":
    main()
