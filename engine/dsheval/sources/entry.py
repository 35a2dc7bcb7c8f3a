"""What the lock says of one source. A lock may come from a stranger, so every field that is acted on is narrow."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from dsheval.digest import digest_of
from dsheval.paths import SPECS
from dsheval.sources import digests
from dsheval.sources.wants import Role

NPM_NAME = r"(@[A-Za-z0-9~_-][A-Za-z0-9._~-]*/)?[A-Za-z0-9_~][A-Za-z0-9._~-]*"
Digest = Annotated[str, StringConstraints(pattern=digests.PATTERN)]
Location = Annotated[str, StringConstraints(pattern=rf"^{NPM_NAME}(/node_modules/{NPM_NAME})*$")]
CondaFile = Annotated[str, StringConstraints(pattern=r"^[a-z0-9-]+/\w[\w.+!-]*\.(conda|tar\.bz2)$")]


class Download(NamedTuple):
    """The cache files a download under its origin too. Were it by digest alone, a stranger's spec could bring in bytes
    by `url`, and its lock pass them off as a registry's."""

    digest: str
    origin: str

    @property
    def name(self) -> str:
        return "-".join([*digests.split(self.digest), digest_of(self.origin)[:32]])


class Locked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def but(self, **changes: object) -> Self:
        return type(self).model_validate({name: getattr(self, name) for name in type(self).model_fields} | changes)


class Package(Locked):
    name: str
    version: str
    digest: Digest | None = None
    """Of the download. A folder has none."""
    tree: Digest | None = None
    """Of the files, after any diffs. Only packages that the spec names, and those inside them, have one."""
    licence: str = ""
    source: str = ""
    """How the spec names it; empty for a dependency from a registry."""
    within: str = ""
    """For a `file:` dependency, its path inside the source."""
    diffs: tuple[Digest, ...] = ()
    declared: str = ""
    """The digest of the dependency ranges from which its tree was resolved."""
    needs: tuple[str, ...] = ()
    scripts: dict[str, str] = {}
    places: tuple[Location, ...] = ()
    """Its folders in `node_modules`."""
    file: CondaFile | None = None
    size: int = 0
    noarch: Literal["generic", "python"] | None = None

    @property
    def id(self) -> str:
        return f"{self.name}@{self.version}"

    def download(self, role: Role = "plugin") -> Download:
        origins = {"plugin": self.source or f"npm:{self.id}", "data": f"data {self.source}", "host": f"pypi:{self.id}"}
        return Download(str(self.digest), origins.get(role, f"conda:{self.file}"))


class Entry(Locked):
    role: Role
    name: str
    version: str
    bundles: tuple[str, ...] = ()
    """A plugin's companions, then itself, by npm name."""
    allowed: tuple[str, ...] = ()
    """The packages whose build scripts run."""
    skipped: tuple[str, ...] = ()
    """The packages that are installed without their build scripts; `*` is every other one."""
    packages: tuple[Package, ...]
    root: "Entry | None" = None
    """The root file system in which they run."""
    home: Path = Field(default=SPECS, exclude=True)
    """The folder of the spec. It is never written to the lock."""

    @property
    def package(self) -> str:
        return self.bundles[-1]

    @property
    def downloads(self) -> list[Download]:
        return [package.download(self.role) for package in self.packages if package.digest]

    def on_scripts(self, name: str) -> Literal["allowed", "skipped", "not allowed"]:
        if name in self.allowed:
            return "allowed"
        return "skipped" if name in self.skipped or "*" in self.skipped else "not allowed"

    @cached_property
    def digest(self) -> str:
        """Covers all that decides the installed bytes, and nothing that only describes them."""
        contents = [(p.name, p.version, p.digest, p.tree, p.places, p.file, p.noarch) for p in self.packages]
        origins = [p.source for p in self.packages if p.digest and p.source not in ("", f"npm:{p.id}")]
        root = self.root and self.root.digest
        return digest_of(self.role, contents, self.bundles, self.allowed, root, *self.skipped, *origins)
