"""One system's results on one set, in the form of a batch's output. A run resumes from it."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from meter import Meter, Usage
from task import Extract

Line = dict[str, Any]


def read_lines(path: Path) -> list[Line]:
    with path.open("rb") as file:
        return [json.loads(line) for line in file]


def complete(log: Path, documents: list[Line], extract: Extract, meter: Meter) -> list[Line]:
    """The line of each document. Only those that the log lacks are extracted."""
    with log.open("a+b") as file:
        # A kill may have torn the last line.
        file.truncate(log.read_bytes().rfind(b"\n") + 1)
        lines = {line["id"]: line for line in read_lines(log)}
        for document in documents:
            if document["id"] in lines:
                continue
            print(f"{log.parent.name}, {log.stem}: {document['id']}", file=sys.stderr)
            line = measure(document, extract, meter)
            lines[document["id"]] = line
            file.write(json.dumps(line).encode() + b"\n")
            file.flush()
    return [lines[document["id"]] for document in documents]


def measure(document: Line, extract: Extract, meter: Meter) -> Line:
    usage = meter.usage = Usage()
    line = {"id": document["id"]}
    start = time.monotonic()
    try:
        line["value"] = extract(document["text"])
    except Exception as error:
        line["error"] = {"kind": "validation_failed", "message": str(error)}
    seconds = time.monotonic() - start
    # An outage or a fault of this script must not be scored as a system's miss.
    if usage.is_spoiled or usage.calls == 0:
        sys.exit(f"the model did not answer; run again to resume: {line.get('error', '')}")
    return line | {"calls": usage.calls, "tokens": usage.tokens, "seconds": seconds}
