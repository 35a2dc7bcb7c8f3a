"""What dsheval reads from a `package.json`. Any field may have any shape."""

import json
import posixpath
import re
from dataclasses import dataclass
from typing import Any

from dsheval.digest import digest_of
from dsheval.sources.archives import Files
from dsheval.sources.entry import NPM_NAME
from dsheval.sources.failures import Uninstallable

FILE = "package.json"
INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")


@dataclass(frozen=True)
class Manifest:
    fields: dict[str, Any]

    @classmethod
    def parse(cls, data: bytes, what: str) -> "Manifest":
        try:
            fields = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise Uninstallable(f"The {FILE} of {what} is not JSON: {error}") from error
        if not isinstance(fields, dict):
            raise Uninstallable(f"The {FILE} of {what} is not an object.")
        return cls(fields)

    @classmethod
    def of(cls, files: Files, what: str) -> "Manifest":
        if FILE not in files:
            raise Uninstallable(f"{what} has no {FILE}. In an archive, `folder` says where the package is.")
        manifest = cls.parse(files[FILE].data, what)
        if not re.fullmatch(NPM_NAME, manifest.name):
            raise Uninstallable(f"The {FILE} of {what} has no valid `name`.")
        return manifest

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def table(self, key: str) -> dict[str, str]:
        value = self.fields.get(key)
        return {k: v for k, v in value.items() if isinstance(v, str)} if isinstance(value, dict) else {}

    def texts(self, key: str) -> list[str]:
        value = self.fields.get(key)
        return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []

    @property
    def name(self) -> str:
        return self.text("name")

    @property
    def version(self) -> str:
        return self.text("version") or "0.0.0"

    @property
    def licence(self) -> str:
        return self.text("license") or self.table("license").get("type", "")

    @property
    def bundle(self) -> dict[str, Any] | None:
        match self.fields:
            case {"dsh": {"bundle": dict(bundle)}}:
                return bundle
        return None

    @property
    def programs(self) -> dict[str, str]:
        named = {self.name: self.text("bin")} if self.text("bin") else self.table("bin")
        return {posixpath.basename(name): posixpath.normpath(path) for name, path in named.items()}

    @property
    def bundled(self) -> list[str]:
        keys = ("bundleDependencies", "bundledDependencies")
        if any(self.fields.get(key) is True for key in keys):
            return list(self.table("dependencies"))
        return [name for key in keys for name in self.texts(key)]

    def ranges(self) -> dict[str, dict[str, str]]:
        """The dependencies that have to be installed, by their field. DSH supplies the peers."""
        bundled = self.bundled
        return {
            key: wanted
            for key in ("dependencies", "optionalDependencies")
            if (wanted := {name: spec for name, spec in self.table(key).items() if name not in bundled})
        }

    @property
    def declared(self) -> str:
        return digest_of(self.name, self.ranges())[:16]

    def install_scripts(self, files: Files) -> dict[str, str]:
        scripts = {event: command for event in INSTALL_SCRIPTS if (command := self.table("scripts").get(event))}
        if (
            "binding.gyp" in files
            and not scripts.keys() & {"preinstall", "install"}
            and self.fields.get("gypfile") is not False
        ):
            return {"install": "node-gyp rebuild", **scripts}
        return scripts
