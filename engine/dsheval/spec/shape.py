"""A YAML tree to a typed spec, with a place for everything that is wrong with it."""

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from dsheval.errors import Problem
from dsheval.spec.base import NAME, VARIABLE, Misfit
from dsheval.spec.hints import listed, missing_path, nearest, unknown
from dsheval.spec.limits import MOST_PROBLEMS
from dsheval.spec.syntax import mistyped
from dsheval.spec.yaml import Key, Node
from dsheval.text import one_line

M = TypeVar("M", bound=BaseModel)

# Keys that other tools use for the same thing.
_USUAL = {
    "assert": ("expect",),
    "asserts": ("expect",),
    "check": ("expect",),
    "checks": ("expect",),
    "question": ("ask",),
    "prompt": ("ask",),
    "contains": ("all",),
    "tests": ("tasks",),
    "cases": ("tasks",),
    "name": ("id",),
    "id": ("name",),
    "url": ("baseUrl",),
    "endpoint": ("baseUrl",),
}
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


def typed(cls: type[M], node: Node, problems: list[Problem]) -> tuple[M | None, set[str]]:
    """The spec, and the keys that are wrong.

    If there are such keys, the spec is what remains without the wrong values, so that it can be checked further.
    """
    shaper = _Shaper()
    try:
        return cls.model_validate(shaper.shape(cls, node)), set()
    except ValidationError as error:
        errors = error.errors(include_url=False)
        shaper.problems.extend(shaper.problem(details, node) for details in errors)
    finally:
        problems.extend(dict.fromkeys(shaper.problems))
    wrong = {str(details["loc"][0]) if details["loc"] else "" for details in errors}
    _prune(node, [details["loc"] for details in errors if details["loc"]])
    try:
        return cls.model_validate(_Shaper().shape(cls, node)), wrong
    except ValidationError:
        return None, wrong


def _prune(node: Node, paths: list[tuple[Key, ...]]) -> None:
    """Removes the list items, or else the keys, that hold an error."""
    assert isinstance(node.value, dict)
    for key in {str(path[0]) for path in paths} - {"name"} & node.value.keys():
        items = {path[1] if len(path) > 1 else None for path in paths if path[0] == key}
        child = node.value[key]
        if isinstance(child.value, list) and all(isinstance(item, int) for item in items):
            child.value = [item for index, item in enumerate(child.value) if index not in items]
        else:
            node.value = {other: kept for other, kept in node.value.items() if kept is not child}


def describe(details: ErrorDetails) -> str:
    key = next((part for part in reversed(details["loc"]) if re.fullmatch(r"[A-Za-z]\w*", str(part))), "this")
    given = details["input"]
    match details["type"]:
        case "value_error":
            return str(details["ctx"]["error"])
        case "missing":
            return f"`{key}` is missing"
        case "string_pattern_mismatch" if not given.strip():
            return f"`{key}` holds an empty value; fill it in or remove it"
        case "string_pattern_mismatch" if details["ctx"]["pattern"] == VARIABLE:
            # Not repeated, as it may be a key that was pasted in place of its variable's name.
            return "write the name of an environment variable, such as MY_KEY, with no $ and never its value"
        case "string_pattern_mismatch" if details["ctx"]["pattern"] == NAME:
            several = ", and write a list as [a, b]" if "," in given or "，" in given else ""
            return f"`{one_line(given, 60)}` cannot be a name; use only letters, digits and _ . + -{several}"
        case "literal_error" if isinstance(given, str):
            words = details["ctx"]["expected"].replace(" or ", ", ").split(", ")
            return f"`{key}`: " + unknown("value", given, [word.strip("'") for word in words])
    rule = _PLAIN_WORDS.get(details["type"]) or details["msg"].partition(" ")[2].replace("should", "must", 1)
    return f"`{key}` {rule}" + (f" (found `{one_line(given, 60)}`)" if isinstance(given, str) else "")


@cache
def _keys(cls: type[BaseModel]) -> dict[str, Any]:
    """Its own keys come before those of its mixins, which is the more useful order in a message."""
    fields = sorted(cls.model_fields.items(), key=lambda item: item[0] not in cls.__annotations__)
    return {field.alias or name: field.annotation for name, field in fields}


def _inner_keys(annotation: Any) -> dict[str, Any]:
    part = _members(annotation)[0]
    if _form(part) is list:
        part = _members(get_args(part)[0])[0]
    return _keys(part) if isinstance(part, type) and issubclass(part, BaseModel) else {}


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

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.hints: dict[int, str] = {}  # for nodes that do not have the form that is wanted

    def problem(self, details: ErrorDetails, root: Node) -> Problem:
        cause = details.get("ctx", {}).get("error")
        node = root.at(*details["loc"], *(cause.path if isinstance(cause, Misfit) else ()))
        if details["loc"][-1:] == ("[key]",):
            return Problem(describe(details), root.at(*details["loc"][:-2]).keys.get(details["input"], node.place))
        special = self.hints.get(id(node)) if details["type"] in ("model_type", "string_type") else None
        return Problem(special or describe(details), node.place)

    def shape(self, annotation: Any, node: Node) -> Any:
        members = [member for member in _members(annotation) if member is not NoneType]
        wanted = next((member for member in members if _form(member) is type(node.value)), members[0])
        form, value = _form(wanted), node.value
        if form is list and len(get_args(wanted)) > 0:
            items = value if isinstance(value, list) else [] if value is None else [node]
            return [self.shape(get_args(wanted)[0], item) for item in items]
        if form is dict and not value and not isinstance(value, str):
            return {}
        if isinstance(wanted, type) and issubclass(wanted, BaseModel):
            if isinstance(value, dict):
                return self.part(wanted, node, value)
            self.hints[id(node)] = _not_a_part(wanted, value if isinstance(value, str) else "")
        elif isinstance(value, dict) and form is str and "name" in value:
            self.hints[id(node)] = "give only a name here, and define it in a document of its own, after a `---` line"
        if isinstance(value, dict):
            inner = get_args(wanted)[-1] if form is dict and get_args(wanted) else str
            return {key: self.shape(inner, child) for key, child in value.items()}
        if isinstance(value, list):
            return [self.shape(str, item) for item in value]
        return self.path(node, value or "") if wanted is Path else value or ""

    def part(self, cls: type[BaseModel], node: Node, children: dict[str, Node]) -> dict[str, Any]:
        known, data = _keys(cls), {}
        for key, child in list(children.items()):
            if key not in known:
                near = self.unknown_key(cls, key, node)
                if near is None or near in children:
                    continue
                # Read it as the key that was meant, so that one slip gives one error.
                key, children[near] = near, child
            if not _left_out(known[key], child):
                data[key] = self.shape(known[key], child)
        return data

    def unknown_key(self, cls: type[BaseModel], key: str, node: Node) -> str | None:
        """Reports it, and returns the key that was meant."""
        if len(self.problems) > MOST_PROBLEMS:
            return None
        known = _keys(cls)
        usual = [meant for meant in _USUAL.get(key.lower(), ()) if meant in known]
        near = usual[0] if usual else nearest(key, known)
        inner = next((name for name, kind in known.items() if key in _inner_keys(kind)), None)
        message = f"unknown key `{one_line(key, 80)}`"
        if inner and not usual and (near or "").lower() != key.lower():
            message, near = f"`{key}` belongs under `{inner}`; indent it there", None
        elif near:
            message += f"; did you mean `{near}`?"
        elif slip := mistyped(key):
            message = slip
        elif node.style == "{" and node.at(key).value is None:
            message += "; inside { }, put text that holds a comma in quotes"
        else:
            message = unknown("key", key, known)
        self.problems.append(Problem(message, node.keys[key]))
        return near

    def path(self, node: Node, text: str) -> str:
        path = os.path.normpath(node.place.file.parent / os.path.expanduser(text))  # noqa: PTH111 (never raises)
        if not text.strip():
            self.problems.append(Problem("the path is empty; write `.` for the spec's own folder", node.place))
        elif not os.path.exists(path):  # noqa: PTH110 (never raises)
            self.problems.append(Problem(missing_path(text, node.place.file.parent), node.place))
        return path


def _not_a_part(cls: type[BaseModel], text: str) -> str:
    keys = _keys(cls)
    for key, annotation in keys.items():
        if text in get_args(_members(annotation)[0]):
            return f"write `{key}: {text}`"
    if "steps" in keys and text.lower().endswith((".csv", ".tsv", ".jsonl")):
        return "name a file of tasks with `tasksFrom`, not `tasks`"
    return mistyped(text) or f"write `key: value` here, with keys from: {listed(keys)}"


def _left_out(annotation: Any, node: Node) -> bool:
    members = _members(annotation)
    if node.value is None:
        return _form(members[0]) is not dict
    return NoneType in members and not node.style and node.value in ("null", "~")
