"""LangExtract as in its README, under "Using Local LLMs with Ollama".

It takes no schema for Ollama, and does not run without an example. So the prompt describes the
fields, each field is a class of extraction, and each set has one invented example.
"""

import json
import warnings
from pathlib import Path
from typing import Any

import langextract as lx
from langextract.data import AnnotatedDocument, ExampleData, Extraction
from langextract.factory import ModelConfig

from task import CONTEXT_TOKENS, MAX_OUTPUT_TOKENS, TEMPERATURE, TIMEOUT_SECONDS
from task import Extract, Schema, Task, kinds

EXAMPLES = Path(__file__).with_name("langextract_examples.json")

# It says so whenever a provider is named, and that is what its README advises.
warnings.filterwarnings("ignore", "With 'config', schema constraints are still applied")


def prepare(task: Task) -> Extract:
    schema = task.schema
    example = json.loads(EXAMPLES.read_text(encoding="utf-8"))[task.folder.name]
    extractions = [
        Extraction(name, text, attributes=attributes)
        for name, text, attributes in example["extractions"]
    ]

    # It knows a provider only by the names of some models, so this one is named.
    model = ModelConfig(
        model_id=task.model,
        provider="OllamaLanguageModel",
        provider_kwargs={
            "model_url": task.url,
            "temperature": TEMPERATURE,
            "max_output_tokens": MAX_OUTPUT_TOKENS,
            "num_ctx": CONTEXT_TOKENS,
            "timeout": TIMEOUT_SECONDS,
        },
    )

    def extract(text: str) -> Any:
        result = lx.extract(
            text_or_documents=text,
            prompt_description=prompt(schema),
            examples=[ExampleData(example["text"], extractions)],
            config=model,
            show_progress=False,
        )
        assert isinstance(result, AnnotatedDocument)
        # Its README says to keep only what it could place in the text.
        grounded = [found for found in result.extractions or [] if found.char_interval]
        return record(schema, grounded)

    return extract


def prompt(schema: Schema) -> str:
    lines = [
        schema["description"],
        "Extract these classes in order of appearance. Use exact text, and do not paraphrase.",
        "Where a class asks for another form than the text's, give that in the attribute `value`.",
    ]
    for key, field in schema["properties"].items():
        lines.append(f"- {key}: {describe(field)}")
        for attribute, part in list(field.get("items", {}).get("properties", {}).items())[1:]:
            lines.append(f"  Attribute `{attribute}`: {describe(part)}")
    return "\n".join(lines)


def describe(field: Schema) -> str:
    choices = [choice for choice in field.get("enum", []) if choice is not None]
    if choices:
        return f"{field['description']} One of: {', '.join(choices)}."
    if "boolean" in kinds(field):
        return f"{field['description']} One of: true, false."
    return str(field["description"])


def record(schema: Schema, extractions: list[Extraction]) -> dict[str, Any]:
    """A list gets each distinct value of its class, and any other field the first."""
    fields: dict[str, Any] = {}
    for key, field in schema["properties"].items():
        values = []
        for extraction in extractions:
            if extraction.extraction_class != key:
                continue
            found = value(field.get("items", field), extraction)
            if found is not None and found not in values:
                values.append(found)
        fields[key] = values if "items" in field else next(iter(values), None)
    return fields


def value(field: Schema, extraction: Extraction) -> Any:
    attributes = extraction.attributes or {}
    if "properties" in field:
        first, *others = field["properties"]
        return {first: extraction.extraction_text} | {key: attributes.get(key) for key in others}
    stated = attributes.get("value")
    text = extraction.extraction_text if stated is None else str(stated)
    if "string" in kinds(field):
        return text
    try:
        return json.loads(text.lower())
    except ValueError:
        return None
