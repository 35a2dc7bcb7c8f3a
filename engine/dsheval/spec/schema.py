"""The JSON Schema of the specs, for editors."""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from dsheval.spec.base import NAME, Part
from dsheval.spec.kinds import KINDS, kind_named


@cache
def descriptions(cls: type[BaseModel]) -> dict[str, str]:
    """The string under each field, by the field's name in Python."""
    own = (base for base in reversed(cls.__mro__) if issubclass(base, Part))
    return {name: text for base in own for name, text in _strings_under_fields(base)}


def _strings_under_fields(cls: type) -> Iterator[tuple[str, str]]:
    definition = ast.parse(inspect.getsource(cls)).body[0]
    assert isinstance(definition, ast.ClassDef)
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, " ".join(text.split())


class _AsWritten(GenerateJsonSchema):
    """An editor types `42` and `true`, which the loader reads as text, and one value may stand for a list."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        found = super().str_schema(schema)
        if found.get("pattern") == NAME:
            found["pattern"] = r"^[^\s,/]+$"  # In JavaScript \w holds no Chinese.
        return found | {"type": ["string", "number", "boolean"]}

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        found = super().tuple_schema(schema)
        return {"anyOf": [found, found["items"], {"type": "null"}]} if "items" in found else found

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        found = super().model_schema(schema)
        cls: type[BaseModel] = schema["cls"]
        for name, text in descriptions(cls).items():
            if field := cls.model_fields.get(name):
                found["properties"][field.alias or name]["description"] = text
        return found


def json_schema() -> dict[str, Any]:
    classes = {kind: kind_named(kind) for kind in KINDS}
    references, definitions = models_json_schema(
        [(cls, "validation") for cls in classes.values()],
        ref_template="#/definitions/{model}",
        schema_generator=_AsWritten,
    )
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "dsheval spec",
        "type": "object",
        "required": ["kind", "name"],
        "properties": {"kind": {"description": "What this document describes.", "enum": list(KINDS)}},
        # Unlike oneOf, this makes an editor complain about the one kind that was meant.
        "allOf": [
            {
                "if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]},
                "then": references[cls, "validation"],
            }
            for kind, cls in classes.items()
        ],
        "definitions": definitions["$defs"],
    }
