"""What every system is given."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Schema = dict[str, Any]
Extract = Callable[[str], Any]

SHORT_SETS = ["bookings", "entities", "products", "receipts", "restaurants"]
TEMPERATURE = 0.0
MAX_OUTPUT_TOKENS = 1024
# The longest agreement has about 11,000 tokens, and Ollama cuts a longer prompt without a word.
CONTEXT_TOKENS = 16384
# A long document takes minutes on a CPU, which must not count as a failure.
TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Task:
    """One labelled set, and the model that reads it."""

    folder: Path
    model: str
    url: str
    command: Path

    @property
    def schema_file(self) -> Path:
        return self.folder / "schema.json"

    @property
    def schema(self) -> Schema:
        schema: Schema = json.loads(self.schema_file.read_text(encoding="utf-8"))
        return schema


def kinds(schema: Schema) -> list[str]:
    return schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
