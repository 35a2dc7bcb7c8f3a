"""What the user's own DSH knows: keys and providers. Its files are only read, and no tag in them is evaluated."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dsheval.errors import Fault
from dsheval.spec.model import Api
from dsheval.spec.yaml import YamlError, read_foreign
from dsheval.watch.targets import Provider

_APIS: dict[str, Api] = {"openai-completions": "openai", "anthropic-messages": "anthropic"}
_DEEPSEEK_KEY, _DEEPSEEK_URL = "DEEPSEEK_API_KEY", "https://api.deepseek.com"


class NoKey(Fault):
    pass


def dsh_home() -> Path:
    return Path(os.environ.get("DSH_HOME") or "~/.dsh").expanduser()


@dataclass(frozen=True)
class Keys:
    """Looked up for each request, so that a key added to the file is used from the next round on."""

    file: Path

    def get(self, name: str | None) -> str | None:
        if name is None:
            return None
        key = os.environ.get(name, "").strip() or self.stored(name)
        if not key:
            raise NoKey(f"{name} is not set, and is not under refs: in {self.file}")
        if not (key.isascii() and key.isprintable()):
            raise NoKey(f"{name} holds a character that no key has, such as a line break or a typographic quote")
        return key

    def stored(self, name: str) -> str:
        try:
            key = _mapping(_mapping(_read(self.file)).get("refs")).get(name)
        except Fault as error:
            raise NoKey(f"{name} is not set, and {error}") from None
        return key.strip() if isinstance(key, str) else ""

    def describe(self, name: str | None) -> str:
        if name is None:
            return "no key"
        if os.environ.get(name, "").strip():
            return f"the key {name} from the environment"
        return f"the key {name} from {self.file}" + ("" if self.has(name) else " (not there now)")

    def has(self, name: str) -> bool:
        try:
            return bool(self.stored(name))
        except NoKey:
            return False


def dsh_providers(home: Path, keys: Keys, warnings: list[str]) -> list[Provider]:
    sections = list(_sections(home, warnings))
    deepseek = [config for name, config in sections if name == "llm-deepseek" and config]
    if not deepseek and keys.has(_DEEPSEEK_KEY):
        deepseek = [{}]
    routes = [_deepseek_route(config) for config in deepseek]
    for name, config in sections:
        if name == "llm-pi-ai":
            routes.extend(map(_mapping, _mapping(config.get("providers")).values()))
    return [provider for route in routes if (provider := _provider(route))]


def _sections(home: Path, warnings: list[str]) -> Iterator[tuple[object, dict[str, Any]]]:
    """Each section of the settings file, and the id and config of each patch row."""
    for file in (home / "settings.yaml", home / "cordis.patch.yml", *sorted(home.glob("profiles/*/cordis.patch.yml"))):
        try:
            content = _read(file)
        except Fault as error:
            warnings.append(f"{error}; its providers are not offered")
            continue
        yield from ((name, _mapping(section)) for name, section in _mapping(content).items())
        for row in map(_mapping, _sequence(content)):
            if row.get("disabled") is not True:
                yield row.get("id"), _mapping(row.get("config"))


def _deepseek_route(config: dict[str, Any]) -> dict[str, Any]:
    url = str(config.get("baseURL") or os.environ.get("DEEPSEEK_BASE_URL") or _DEEPSEEK_URL)
    api = "anthropic-messages" if "/anthropic" in url else "openai-completions"
    return {"apiKeyEnv": _DEEPSEEK_KEY, **config, "baseURL": url, "api": api}


def _provider(route: dict[str, Any]) -> Provider | None:
    """None for a route whose address only DSH can tell, or whose protocol the model client does not speak."""
    url, api = route.get("baseURL"), _APIS.get(str(route.get("api", "openai-completions")))
    if not (api and isinstance(url, str) and url.startswith(("http://", "https://"))):
        return None
    names = (_mapping(model).get("id") for model in _sequence(route.get("models")))
    provider = Provider(url.rstrip("/"), api, route.get("apiKeyEnv"), tuple(n for n in names if isinstance(n, str)))
    try:
        provider.model("any")
    except ValidationError:
        return None
    return provider


def _read(file: Path) -> object:
    # The parser's own message may quote the line, and the line may hold a key.
    try:
        return read_foreign(file.read_text("utf-8-sig"))
    except FileNotFoundError:
        return None
    except YamlError as error:
        raise Fault(f"{file}:{error.line} is not valid YAML") from None
    except (OSError, UnicodeError) as error:
        raise Fault(f"{file} cannot be read ({getattr(error, 'strerror', 'it is not UTF-8')})") from None


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
