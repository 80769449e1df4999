"""Runs the Python peers for the benchmarks: one JSON question a line in, one answer a line out."""

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

os.environ["BAML_LOG"] = "off"

import instructor
import json_repair
import openai
from baml_py import BamlRuntime
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from baml_types import BamlTypes
from pydantic_types import annotation

Schema = dict[str, Any]
Work = Callable[[], Any]


def with_pydantic(schema: Schema, reply: str) -> Work:
    adapter: TypeAdapter[Any] = TypeAdapter(annotation(schema, schema))
    return lambda: adapter.validate_json(reply)


def with_json_repair(schema: Schema, reply: str) -> Work:
    return lambda: json_repair.loads(reply, schema=schema or None)


def with_baml(schema: Schema, reply: str) -> Work:
    types = BamlTypes(schema)
    runtime = BamlRuntime.from_files("src", {"src/main.baml": types.source}, {})
    module, context = types.module, runtime.create_context_manager()
    return lambda: runtime.parse_llm_response(
        "Extract", reply, module, module, module, False, context, None, None, {}
    )


def with_instructor(schema: Schema, call: str) -> Work:
    url, document = call.split(" ", 1)
    api = openai.OpenAI(base_url=url, api_key="none")
    client = instructor.from_openai(api, mode=instructor.Mode.JSON)
    model = annotation(schema, schema)
    return lambda: client.create(
        model="test", response_model=model, messages=[{"role": "user", "content": document}]
    )


PEERS: dict[str, Callable[[Schema, str], Work]] = {
    "baml": with_baml,
    "instructor": with_instructor,
    "json_repair": with_json_repair,
    "pydantic": with_pydantic,
}


def measure(work: Work, seconds: float) -> dict[str, Any]:
    best, deadline = float("inf"), time.monotonic() + seconds
    while True:
        start = time.process_time()
        try:
            value = work()
        except Exception:
            return {"micros": 0, "json": None}
        best = min(best, time.process_time() - start)
        if time.monotonic() >= deadline:
            return {"micros": best * 1e6, "json": json.dumps(value, default=to_jsonable_python)}


for line in sys.stdin:
    question = json.loads(line)
    work = PEERS[question["peer"]](json.loads(question["schema"]), question["input"])
    print(json.dumps(measure(work, question["seconds"])), flush=True)
