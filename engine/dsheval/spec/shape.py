"""A YAML tree to a typed spec, with a place for everything that is wrong with it."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from dsheval.errors import Problem
from dsheval.spec.base import Misfit
from dsheval.spec.hints import nearest, unknown
from dsheval.spec.yaml import Node
from dsheval.text import one_line

M = TypeVar("M", bound=BaseModel)

_PLAIN_WORDS = {
    "int_parsing": "must be a whole number, such as 3 or 2000000",
    "float_parsing": "must be a number, such as 0.5",
    "bool_parsing": "must be true or false",
    "model_type": "must hold keys and values, each on an indented line of its own",
    "dict_type": "must hold keys and values, each on an indented line of its own",
    "tuple_type": "must be a list, with `- ` before each item",
    "string_type": "must be text; put it in quotes if it holds `: ` or starts with [ or {",
    "path_type": "must be one path",
}


def typed(cls: type[M], node: Node, problems: list[Problem]) -> M | None:
    """None if it cannot be typed. Unknown keys are reported and passed over."""
    data = _Shaper(problems).shape(cls, node)
    try:
        return cls.model_validate(data)
    except ValidationError as error:
        problems.extend(_problem(details, node) for details in error.errors(include_url=False))
        return None


def _problem(details: ErrorDetails, root: Node) -> Problem:
    cause = details.get("ctx", {}).get("error")
    path = (*details["loc"], *(cause.path if isinstance(cause, Misfit) else ()))
    return Problem(describe(details), root.at(*path).place)


def describe(details: ErrorDetails) -> str:
    key = next((part for part in reversed(details["loc"]) if str(part).isidentifier()), "the document")
    given = details["input"]
    match details["type"]:
        case "value_error":
            return str(details["ctx"]["error"])
        case "missing":
            return f"`{key}` is missing"
        case "string_pattern_mismatch" if not given.strip():
            return f"`{key}` holds an empty value; fill it in or remove it"
        case "literal_error" if isinstance(given, str):
            words = details["ctx"]["expected"].replace(" or ", ", ").split(", ")
            return f"`{key}`: " + unknown("value", given, [word.strip("'") for word in words])
    rule = _PLAIN_WORDS.get(details["type"]) or details["msg"].partition(" ")[2].replace("should", "must", 1)
    return f"`{key}` {rule}" + (f" (found `{one_line(given, 60)}`)" if isinstance(given, str) else "")


@cache
def _keys(cls: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in cls.model_fields.items()}


@cache
def _members(annotation: Any) -> tuple[Any, ...]:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _members(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return tuple(member for part in get_args(annotation) for member in _members(part))
    return (annotation,)


@cache
def _form(annotation: Any) -> type:
    """The form of YAML value that a type is written as."""
    origin = get_origin(annotation) or annotation
    if origin in (tuple, list, frozenset):
        return list
    is_mapping = origin is not Literal and isinstance(origin, type) and issubclass(origin, BaseModel | Mapping)
    return dict if is_mapping else str


class _Shaper:
    """Gives each value the form that its type wants: a list of one, an absolute path, a default."""

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems

    def shape(self, annotation: Any, node: Node) -> Any:
        members = [member for member in _members(annotation) if member is not NoneType]
        wanted = next((member for member in members if _form(member) is type(node.value)), members[0])
        form, value = _form(wanted), node.value
        if form is list and len(get_args(wanted)) > 0:
            items = value if isinstance(value, list) else [] if value is None else [node]
            return [self.shape(get_args(wanted)[0], item) for item in items]
        if form is dict and not value and not isinstance(value, str):
            return {}
        if isinstance(value, dict):
            if isinstance(wanted, type) and issubclass(wanted, BaseModel):
                return self.part(wanted, node, value)
            inner = get_args(wanted)[-1] if form is dict and get_args(wanted) else str
            return {key: self.shape(inner, child) for key, child in value.items()}
        if isinstance(value, list):
            return [self.shape(str, item) for item in value]
        return self.path(node, value or "") if wanted is Path else value or ""

    def part(self, cls: type[BaseModel], node: Node, children: dict[str, Node]) -> dict[str, Any]:
        known, data = _keys(cls), {}
        for key, child in list(children.items()):
            if key not in known:
                self.problems.append(Problem(unknown("key", key, known), node.keys[key]))
                near = nearest(key, known)
                if near is None or near in children:
                    continue
                # Read it as the key that was meant, so that one slip gives one error.
                key, children[near] = near, child
            if not _left_out(known[key], child):
                data[key] = self.shape(known[key], child)
        return data

    def path(self, node: Node, text: str) -> str:
        path = os.path.normpath(node.place.file.parent / os.path.expanduser(text))  # noqa: PTH111 (never raises)
        if not text.strip():
            self.problems.append(Problem("the path is empty; write `.` for the spec's own folder", node.place))
        elif not os.path.exists(path):  # noqa: PTH110 (never raises)
            message = f"`{one_line(text)}` does not exist; paths start from the spec's folder, so it means {path}"
            self.problems.append(Problem(message, node.place))
        return path


def _left_out(annotation: Any, node: Node) -> bool:
    members = _members(annotation)
    if node.value is None:
        return _form(members[0]) is not dict
    return NoneType in members and not node.style and node.value in ("null", "~")
