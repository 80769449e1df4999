"""The BAML types that are nearest to a JSON Schema. Its constraints are left out."""

import json
from types import ModuleType
from typing import Any

Schema = dict[str, Any]

SCALARS = {"string": "string", "integer": "int", "number": "float", "boolean": "bool", "null": "null"}
ANY = "type Anything = int | float | bool | string | null | Anything[] | map<string, Anything>"


class Class:
    """Stands where BAML expects a generated class, and gives plain data under the schema's keys."""

    def __init__(self, schema: Schema) -> None:
        self.keys = list(schema["properties"])
        self.required = schema.get("required", [])
        self.model_fields = {f"f{index}": None for index in range(len(self.keys))}

    def model_validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        members = ((key, fields[f"f{index}"]) for index, key in enumerate(self.keys))
        return {key: value for key, value in members if value is not None or key in self.required}


class BamlTypes:
    """`source` declares the function `Extract`. `module` holds its classes."""

    def __init__(self, root: Schema) -> None:
        self.root = root
        self.module = ModuleType("types")
        self.names: dict[int, str] = {}
        self.declarations = [ANY]
        function = f"function Extract() -> {self.type(root)}"
        body = '{\n client "openai/test"\n prompt #"{{ ctx.output_format }}"#\n}'
        self.source = "\n".join([*self.declarations, f"{function} {body}"])

    def type(self, schema: Schema | bool) -> str:
        if isinstance(schema, bool):
            return "Anything"
        if "$ref" in schema:
            target = self.root
            for step in schema["$ref"].split("/")[1:]:
                target = target[step]
            return self.type(target)
        if "const" in schema or "enum" in schema:
            return union([literal(value) for value in schema.get("enum") or [schema["const"]]])
        if arms := schema.get("anyOf") or schema.get("oneOf"):
            return union([self.type(arm) for arm in arms])
        kinds = schema.get("type", [])
        kinds = [kinds] if isinstance(kinds, str) else kinds
        return union([self.kind(kind, schema) for kind in kinds]) if kinds else "Anything"

    def kind(self, kind: str, schema: Schema) -> str:
        if kind == "array":
            items = schema.get("prefixItems") or [schema.get("items", True)]
            return union([self.type(item) for item in items]) + "[]"
        if kind != "object":
            return SCALARS[kind]
        if not schema.get("properties"):
            return f"map<string, {self.type(schema.get('additionalProperties', True))}>"
        if id(schema) not in self.names:
            self.declare(schema)
        return self.names[id(schema)]

    def declare(self, schema: Schema) -> None:
        name = self.names[id(schema)] = f"C{len(self.names)}"
        setattr(self.module, name, Class(schema))
        lines = [f"class {name} {{"]
        for index, (key, field) in enumerate(schema["properties"].items()):
            optional = "" if key in schema.get("required", []) else " | null"
            lines.append(f'  f{index} ({self.type(field)}{optional}) @alias(#"{key}"#)')
        self.declarations.append("\n".join([*lines, "}"]))


def union(arms: list[str]) -> str:
    return arms[0] if len(arms) == 1 else f"({' | '.join(arms)})"


def literal(value: Any) -> str:
    if isinstance(value, float):
        return "float"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | int) else "null"
