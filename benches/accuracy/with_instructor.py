"""Instructor as in https://python.useinstructor.com/integrations/ollama."""

from datetime import date
from typing import Any, Literal, Union

import instructor
from pydantic import Field, create_model

from task import MAX_OUTPUT_TOKENS, TEMPERATURE, TIMEOUT_SECONDS, Extract, Schema, Task, kinds

SCALARS = {"string": str, "integer": int, "number": float, "boolean": bool, "null": None}


def prepare(task: Task) -> Extract:
    client = instructor.from_provider(
        f"ollama/{task.model}", base_url=f"{task.url}/v1", mode=instructor.Mode.JSON
    )
    model = annotation(task.schema)

    def extract(text: str) -> Any:
        value = client.create(
            response_model=model,
            messages=[{"role": "user", "content": text}],
            # Three attempts, as typecast has.
            max_retries=2,
            temperature=TEMPERATURE,
            max_tokens=MAX_OUTPUT_TOKENS,
            timeout=TIMEOUT_SECONDS,
        )
        return value.model_dump(mode="json")

    return extract


def annotation(schema: Schema) -> Any:
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    return Union[tuple(of_kind(kind, schema) for kind in kinds(schema))]


def of_kind(kind: str, schema: Schema) -> Any:
    if kind == "array":
        return list[annotation(schema["items"])]  # type: ignore[misc]
    if kind == "string" and schema.get("format") == "date":
        return date
    if kind != "object":
        return SCALARS[kind]
    fields: dict[str, Any] = {}
    for key, field in schema["properties"].items():
        # With a default, a model that leaves an optional field out pays for no retry.
        default: Any = None if "null" in kinds(field) else ...
        fields[key] = (annotation(field), Field(default, description=field.get("description")))
    return create_model(schema.get("title", "Item"), __doc__=schema.get("description"), **fields)
