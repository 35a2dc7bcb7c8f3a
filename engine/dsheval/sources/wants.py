"""What a Run needs, before anything is known of its bytes."""

import platform
import sys
from dataclasses import dataclass
from typing import Literal

from dsheval.spec.benchmark import Dataset
from dsheval.spec.plugin import Host, Plugin
from dsheval.spec.setup import Setup
from dsheval.spec.source import Source
from dsheval_sandbox import rootfs

Role = Literal["root", "host", "plugin", "data", "tool"]

ARM = platform.machine() in ("aarch64", "arm64")
SANDBOX_PLATFORM = "linux-aarch64" if ARM else "linux-64"
OWN_PLATFORM = ("osx-arm64" if ARM else "osx-64") if sys.platform == "darwin" else SANDBOX_PLATFORM


@dataclass(frozen=True)
class Want:
    role: Role
    name: str
    specs: tuple[str, ...] = ()  # conda-forge packages, or the version of DSH
    sources: tuple[Source, ...] = ()  # a plugin's companions come first
    allow_scripts: tuple[str, ...] = ()
    skip_scripts: tuple[str, ...] = ()  # `*` stands for all that are not allowed
    root: "Want | None" = None  # where the allowed scripts run
    licence: str = ""  # of data
    credit: str = ""

    @property
    def notice(self) -> str:
        """Shown before data is downloaded."""
        return f"Licence: {self.licence}. Credit: {self.credit}" if self.licence else ""

    @property
    def platform(self) -> str:
        return {"tool": OWN_PLATFORM, "data": "any"}.get(self.role, SANDBOX_PLATFORM)


BWRAP = Want("tool", "bwrap", ("bubblewrap >=0.8",))
PNPM = Want("tool", "pnpm", ("nodejs >=22.19,<23", "pnpm >=10.26,<11"))


def root_of(plugin: Plugin | None) -> Want:
    extra = sorted(set(plugin.packages)) if plugin else []
    return Want("root", "+".join(["root", *extra]), (*rootfs.PACKAGES, *extra))


def host_of(host: Host) -> Want:
    return Want("host", host.name, (host.version,))


def plugin_of(plugin: Plugin, *, skip_scripts: bool = False) -> Want:
    """With `skip_scripts`, build scripts that are not allowed are left out instead of refused."""
    return Want(
        "plugin",
        plugin.name,
        sources=(*plugin.companions, plugin.source),
        allow_scripts=tuple(sorted(set(plugin.allow_scripts))),
        skip_scripts=("*",) if skip_scripts else tuple(sorted(set(plugin.skip_scripts))),
        root=root_of(plugin) if plugin.allow_scripts else None,
    )


def data_of(dataset: Dataset, name: str) -> Want:
    return Want("data", name, sources=(dataset.source,), licence=dataset.licence, credit=dataset.credit)


def wants(setup: Setup) -> tuple[Want, ...]:
    """Everything that the Run locks, each once."""
    found = []
    if setup.benchmark.protocol != "chat":
        found += [*map(root_of, (None, *setup.plugins)), host_of(setup.host), *map(plugin_of, setup.plugins)]
    if setup.benchmark.dataset:
        found.append(data_of(setup.benchmark.dataset, setup.benchmark.name))
    return tuple(dict.fromkeys(found))
