"""Extracts a pydantic model through `typecast serve`: python extract.py http://127.0.0.1:8750"""

import json
import os
import sys
from typing import Generic, TypeVar
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from pydantic import BaseModel, Field

T = TypeVar("T", bound=BaseModel)


class Person(BaseModel):
    name: str
    age: int | None = Field(le=130)


class Span(BaseModel):
    start: int
    end: int


class Evidence(BaseModel):
    path: str
    support: str
    spans: list[Span]


class Report(BaseModel):
    evidence: list[Evidence]


class Extraction(BaseModel, Generic[T]):
    value: T
    report: Report


def extract(server: str, model: type[T], text: str) -> Extraction[T]:
    body = json.dumps({"schema": model.model_json_schema(), "text": text}).encode()
    request = Request(f"{server}/v1/extract", body, {"Content-Type": "application/json"})
    if token := os.environ.get("TYPECAST_SERVE_TOKEN"):
        request.add_header("Authorization", f"Bearer {token}")
    try:
        with urlopen(request) as response:
            result = json.load(response)
    except HTTPError as error:
        raise RuntimeError(json.load(error)["error"]["message"]) from error
    return Extraction(value=model.model_validate(result["value"]), report=result["report"])


def main() -> None:
    text = "At the café, Ada Voss said that she turned 36 in May."
    extraction = extract(sys.argv[1], Person, text)
    print(repr(extraction.value))
    for evidence in extraction.report.evidence:
        # A span counts bytes of UTF-8, not Python's characters.
        quotes = [text.encode()[span.start : span.end].decode() for span in evidence.spans]
        print(evidence.path, evidence.support, quotes)


if __name__ == "__main__":
    main()
