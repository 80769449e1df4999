"""BAML as in https://docs.boundaryml.com/ref/llm-client-providers/ollama."""

import json
from types import ModuleType
from typing import Any

from baml_py import BamlRuntime
from pydantic import create_model

from task import MAX_OUTPUT_TOKENS, TEMPERATURE, TIMEOUT_SECONDS, Extract, Schema, Task, kinds

SCALARS = {"string": "string", "integer": "int", "number": "float", "boolean": "bool"}

SOURCE = """
client<llm> Local {
  provider "openai-generic"
  options {
    base_url "%(url)s/v1"
    model "%(model)s"
    temperature %(temperature)s
    max_tokens %(max_tokens)s
    http {
      request_timeout_ms %(timeout)s
    }
  }
}

function Extract(text: string) -> %(root)s {
  client Local
  prompt #"
    Extract from this content: %(description)s

    {{ ctx.output_format }}

    {{ _.role("user") }}
    {{ text }}
  "#
}
"""


def prepare(task: Task) -> Extract:
    types = Types()
    source = SOURCE % {
        "url": task.url,
        "model": task.model,
        "temperature": TEMPERATURE,
        "max_tokens": MAX_OUTPUT_TOKENS,
        "timeout": TIMEOUT_SECONDS * 1000,
        "root": types.name(task.schema),
        "description": task.schema["description"],
    }
    files = {"src/main.baml": "\n".join([*types.classes, source])}
    runtime = BamlRuntime.from_files("src", files, {})
    context = runtime.create_context_manager()

    def extract(text: str) -> Any:
        result = runtime.call_function_sync(
            "Extract", {"text": text}, context, None, None, [], {}, None
        )
        value = result.cast_to(types.module, types.module, types.module, False, runtime)
        return value.model_dump(mode="json")

    return extract


class Types:
    """BAML's classes for a schema, and in `module` what its code generator would make of them."""

    def __init__(self) -> None:
        self.classes: list[str] = []
        self.module = ModuleType("types")

    def name(self, schema: Schema) -> str:
        if "enum" in schema:
            return " | ".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
        return " | ".join(self.of_kind(kind, schema) for kind in kinds(schema))

    def of_kind(self, kind: str, schema: Schema) -> str:
        if kind == "array":
            return f"({self.name(schema['items'])})[]"
        if kind == "object":
            return self.declare(schema)
        return SCALARS.get(kind, kind)

    def declare(self, schema: Schema) -> str:
        lines = []
        fields: dict[str, Any] = {}
        for key, field in schema["properties"].items():
            lines.append(f'  {key} {self.name(field)} @description(#"{field["description"]}"#)')
            fields[key] = (Any, None)
        name = f"Record{len(self.classes)}"
        self.classes.append("\n".join([f"class {name} {{", *lines, "}"]))
        setattr(self.module, name, create_model(name, **fields))
        return name
