"""typecast with its defaults, through the command line."""

import json
import subprocess
import sys
from typing import Any

from task import MAX_OUTPUT_TOKENS, TEMPERATURE, Extract, Task


def prepare(task: Task) -> Extract:
    command = [str(task.command), "extract", f"--schema={task.schema_file}"]
    command += [f"--model=ollama/{task.model}", f"--base-url={task.url}"]
    command += [f"--temperature={TEMPERATURE}", f"--max-output-tokens={MAX_OUTPUT_TOKENS}"]

    def extract(text: str) -> Any:
        done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8")
        # That is an error of the set-up or the transport, and not a miss.
        if done.returncode == 2:
            sys.exit(done.stderr)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return json.loads(done.stdout)

    return extract
