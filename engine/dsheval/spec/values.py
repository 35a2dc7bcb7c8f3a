"""Text values with rules of their own: addresses, hosts, variables and patterns."""

import json
import re
import warnings
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator

from dsheval.spec.base import Text, Variable
from dsheval.text import one_line

_RESERVED = re.compile(
    r"PATH|HOME|TMPDIR|DSH_HOME|DSH_PERMISSION_MODE|NODE_OPTIONS|NODE_PATH|LD_.*|.*_PROXY"
    r"|DEEPSEEK_.*|DSHEVAL_(FILL_)?KIT|DSH_TELEMETRY.*|OTEL_.*|DO_NOT_TRACK",
    re.IGNORECASE,
)
_LABEL = r"[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9])?"
_HOST = re.compile(rf"((\*\.{_LABEL}\.)?({_LABEL}\.)*{_LABEL}|\[[0-9a-f:.]+\])(:(?P<port>[0-9]{{1,5}}))?")
_REPOSITORY = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*/(?!\.\.?$)[A-Za-z0-9._-]+")


def _address(text: str) -> str:
    # The value is never repeated in a message, as it may hold a key.
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or " " in text or not text.isprintable():
        raise ValueError("this is no http(s) address; write it whole, as in https://example.com/v1")
    if "@" in parts.netloc:
        raise ValueError("an address may hold no user name or password; remove the part before the @")
    return text


def _endpoint(text: str) -> str:
    if "?" in text or "#" in text:
        raise ValueError("an endpoint may hold no ? or # part; a key goes in the variable that `apiKeyEnv` names")
    if ending := re.search(r"/(chat/completions|messages)/?$", text):
        raise ValueError(f"give the base of the API: remove {ending[0]} from the end")
    return text


def _host(text: str) -> str:
    found = _HOST.fullmatch(text.lower()) if len(text) <= 260 else None
    if found and 0 < int(found["port"] or 1) < 2**16:
        return found[0]
    inner = re.match(r"\w+://(?:[^/@]*@)?([^/?#]+)", text)
    fix = f"write only `{one_line(inner[1])}`" if inner else "write api.example.com, example.com:8443 or *.example.com"
    raise ValueError(f"this is no host name; {fix}")


def _unreserved(name: str) -> str:
    if not _RESERVED.fullmatch(name):
        return name
    model = name.upper().startswith("DEEPSEEK_")
    why = "a plugin reaches the Run's model through DSH, with no key" if model else "dsheval controls it in the sandbox"
    raise ValueError(f"the variable {name} is reserved: {why}; remove it")


def _regex(text: str) -> str:
    if "\b" in text:
        raise ValueError("in double quotes \\b is a backspace; put the pattern in single quotes")
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"this is no regular expression: {error}; put \\ before a literal ( [ * + or ?") from None
    return text


def _json_object(text: Any) -> Any:
    example = """write a JSON object in single quotes, as in '{"text": "$text"}'"""
    try:
        value = json.loads(text) if isinstance(text, str) else None
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"this is not JSON ({error}); {example}") from None
    if not isinstance(value, dict):
        raise ValueError(example)
    return text


def check_repository(text: str) -> str:
    if not _REPOSITORY.fullmatch(text):
        raise ValueError("write a GitHub repository as owner/name, with no https://github.com/ before it")
    return text


Address = Annotated[str, AfterValidator(_address)]
Endpoint = Annotated[Address, AfterValidator(_endpoint)]
HostPattern = Annotated[str, AfterValidator(_host)]
PluginVariable = Annotated[Variable, AfterValidator(_unreserved)]
Regex = Annotated[Text, AfterValidator(_regex)]
JsonObject = Annotated[str, BeforeValidator(_json_object)]
Repository = Annotated[str, AfterValidator(check_repository)]
