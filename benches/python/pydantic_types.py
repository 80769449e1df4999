"""The pydantic types that a person would write for the benchmarks' JSON Schemas."""

from typing import Annotated, Any, Literal, Union

from pydantic import Field, create_model

Schema = dict[str, Any]

SCALARS = {"string": str, "integer": int, "number": float, "boolean": bool, "null": None}
CONSTRAINTS = {
    "minimum": "ge",
    "maximum": "le",
    "minLength": "min_length",
    "maxLength": "max_length",
    "minItems": "min_length",
    "maxItems": "max_length",
}


def annotation(schema: Schema, root: Schema) -> Any:
    limits = {ours: schema[theirs] for theirs, ours in CONSTRAINTS.items() if theirs in schema}
    bare = shape(schema, root)
    return Annotated[bare, Field(**limits)] if limits else bare


def shape(schema: Schema, root: Schema) -> Any:
    if "$ref" in schema:
        return annotation(root["$defs"][schema["$ref"].rsplit("/", 1)[1]], root)
    if "const" in schema or "enum" in schema:
        return Literal[tuple(schema.get("enum") or [schema["const"]])]
    if arms := schema.get("anyOf") or schema.get("oneOf"):
        union = Union[tuple(annotation(arm, root) for arm in arms)]
        is_tagged = all("type" in arm.get("properties", {}) for arm in arms)
        return Annotated[union, Field(discriminator="type")] if is_tagged else union
    if isinstance(schema["type"], list):
        return Union[tuple(shape({**schema, "type": kind}, root) for kind in schema["type"])]
    if schema["type"] == "array":
        return list[annotation(schema["items"], root)]
    if schema["type"] == "object":
        fields = {key: (annotation(ty, root), ...) for key, ty in schema["properties"].items()}
        return create_model("Model", **fields)
    return SCALARS[schema["type"]]
