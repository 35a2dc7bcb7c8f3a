"""The tables of docs/specs.md come from the models. To write them again, run this file with Python."""

import json
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from dsheval.spec import limits
from dsheval.spec.base import Document
from dsheval.spec.kinds import KINDS, kind_named
from dsheval.spec.schema import descriptions
from dsheval.spec.task_rules import OWNERS

PAGE = Path(__file__).parents[2] / "docs" / "specs.md"
MARK = "<!-- The rest of this page is written by `python tests/spec/test_reference.py`. -->\n"
WORDS = {str: "text", int: "whole number", float: "number", bool: "true or false", Path: "path"}


def title(cls):
    inner = cls.__module__.endswith("conformance") and not issubclass(cls, Document)
    return f"Conformance {cls.__name__}" if inner else cls.__name__


def type_name(annotation, parts):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return type_name(arguments[0], parts)
    if origin in (Union, UnionType):
        return " or ".join(type_name(member, parts) for member in arguments if member is not NoneType)
    if origin is Literal:
        return ", ".join(f"`{word}`" for word in arguments)
    if origin is tuple:
        return f"list of {type_name(arguments[0], parts)}"
    if origin is dict:
        return f"map to {type_name(arguments[1], parts)}"
    if issubclass(annotation, BaseModel):
        parts.append(annotation)
        return f"[{annotation.__name__}](#{title(annotation).lower().replace(' ', '-')})"
    return WORDS[annotation]


def default(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, "", (), {}) or isinstance(value, BaseModel):
        return ""
    text = value if isinstance(value, str) else json.dumps(value)
    return f"`{text}`" if len(text) < 40 else "built in"


def section(cls, done):
    if cls in done:
        return
    done.add(cls)
    parts = []
    only = {name: owners for mixin, owners in OWNERS.items() if issubclass(cls, mixin) for name in mixin.model_fields}
    yield f"\n{'##' if issubclass(cls, Document) else '###'} {title(cls)}\n\n"
    if cls.__doc__:
        yield " ".join(cls.__doc__.split()) + "\n\n"
    yield "| Key | Value | Default | Meaning |\n|---|---|---|---|\n"
    for name, field in sorted(cls.model_fields.items(), key=lambda item: item[0] in only):
        if not (issubclass(cls, Document) and name in ("kind", *Document.model_fields)):
            meaning = descriptions(cls).get(name, "").replace("|", "\\|")
            if name in only and name != "allow_origins":
                meaning = f"{' and '.join(only[name]).capitalize()} only. {meaning}"
            yield f"| `{field.alias}` | {type_name(field.annotation, parts)} | {default(field)} | {meaning} |\n"
    for part in parts:
        yield from section(part, done)


def page():
    done = set()
    tables = "".join(line for kind in KINDS for line in section(kind_named(kind), done))
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + tables


def test_the_tables_are_those_of_the_models():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: python tests/spec/test_reference.py"


def test_each_limit_is_stated():
    stated = PAGE.read_text(encoding="utf-8").partition("## Limits on input")[2].partition(MARK)[0]
    for name in "LINES", "VALUES", "DEPTH", "DOCUMENTS", "INCLUDES", "TASKS", "REPEATS":
        assert f" {getattr(limits, f'MOST_{name}'):,} " in stated
    for size in limits.MOST_SPEC_BYTES, limits.MOST_DATA_BYTES:
        assert f" {size >> 20} MiB" in stated


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
