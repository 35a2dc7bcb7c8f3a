"""A DSH profile on disk, and the sandbox that boots it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from dsheval.errors import Fault
from dsheval.gateway.gate import MODEL_PATH, SEARCH_PATH
from dsheval.host.preset import Preset
from dsheval.host.rows import GATEWAY, harness_rows, has_shell, preset_rows
from dsheval.sources.semver import npm_version
from dsheval.spec.model import Api
from dsheval_sandbox import Box, Mount

HOME = "/home/dsh"
PROFILES = f"{HOME}/.dsh/profiles"
_NAME = "eval"
_CACHES = "/var/cache/dsh"
KIT = "/opt/kit"
_ENVIRONMENT = {
    "HOME": HOME,
    "DSH_HOME": f"{HOME}/.dsh",
    "DSH_TELEMETRY_DISABLED": "1",
    "DO_NOT_TRACK": "1",
    "TZ": "UTC",
    "DEEPSEEK_BASE_URL": GATEWAY + MODEL_PATH,
    "DEEPSEEK_SEARCH_BASE_URL": GATEWAY + SEARCH_PATH,
    "DEEPSEEK_API_KEY": "the-gateway-holds-the-key",
    "HTTP_PROXY": GATEWAY,
    "HTTPS_PROXY": GATEWAY,
    "http_proxy": GATEWAY,
    "https_proxy": GATEWAY,
    "NO_PROXY": "127.0.0.1,localhost",
    "no_proxy": "127.0.0.1,localhost",
    "PKG_NATIVE_CACHE_PATH": f"{_CACHES}/native",
}


@dataclass(frozen=True)
class Runtime:
    """Verified trees from the cache."""

    root: Path
    dsh: Path
    version: str
    modules: Path | None = None  # the plugins' node_modules
    kit: Path | None = None  # see host/kit.py


@dataclass(frozen=True)
class Profile:
    preset: Preset = field(default_factory=Preset)
    bundles: tuple[str, ...] = ()  # packages in the Runtime's modules, in load order
    patches: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    exempt: tuple[str, ...] = ()  # each `package@version` that may load outside its declared range
    api: Api | None = None  # the Host's own if None
    model: str = "reference"
    hidden: frozenset[str] = frozenset()  # tools of this Host that dsheval does not know by name
    app: Literal["sdk", "web"] = "sdk"
    arguments: tuple[str, ...] = ()  # for the app
    mounts: tuple[Mount, ...] = ()
    keep_orphans: bool = False
    fills_kit: bool = False
    workspace: int = 1  # where the process starts


def workspace(number: int) -> str:
    return f"/ws/{number}"


def sandbox_path(name: str) -> str:
    """Where a path of a state is seen in the sandbox."""
    return HOME + name.removeprefix("home") if name.startswith("home/") else f"/{name}"


def is_dsh_own(name: str) -> bool:
    """Whether DSH itself writes this path of a state."""
    return name.startswith(("home/.dsh/sessions/", "home/.dsh/.anonymous-user-id"))


def box_for(runtime: Runtime, profile: Profile, state: Path, scratch: Path) -> Box:
    """`state` holds `home` and `ws`, and outlives the boot. `scratch` is an empty folder that does not."""
    folder, inside = scratch / "profiles" / _NAME, f"{PROFILES}/{_NAME}"
    for path in (folder, scratch / "caches", state / "home", state / "ws"):
        path.mkdir(parents=True, exist_ok=True)
    files = profile_files(runtime.version, profile)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    mounts = [
        Mount(runtime.dsh, "/opt/dsh"),
        Mount(state / "home", HOME, writable=True),
        Mount(state / "ws", "/ws", writable=True),
        Mount(scratch / "profiles", PROFILES, writable=True),
        Mount(scratch / "caches", _CACHES, writable=True),
        *([Mount(runtime.modules, f"{inside}/node_modules")] if runtime.modules else []),
    ]
    mode = "danger-full-access" if has_shell(profile.preset) else "workspace-write"
    env = {**profile.env, **_ENVIRONMENT, "DSH_PERMISSION_MODE": mode}
    if runtime.kit:
        mounts.append(Mount(runtime.kit, KIT, writable=profile.fills_kit))
        env |= {"NODE_OPTIONS": f"--require={inside}/preload.cjs", "DSHEVAL_KIT": KIT}
        if profile.fills_kit:
            env |= {"DSHEVAL_FILL_KIT": "1", "PKG_NATIVE_CACHE_PATH": f"{KIT}/native"}
        else:
            mounts.append(Mount(runtime.kit / "modules", f"{PROFILES}/node_modules"))
    layers = (word for name in files if name.startswith("layer-") for word in ("--patch", f"{inside}/{name}"))
    command = (f"/opt/dsh/{_executable(runtime.dsh)}", "--profile", _NAME, *layers, *profile.arguments)
    cwd = workspace(profile.workspace)
    box = Box(runtime.root, command, env, (*mounts, *profile.mounts), cwd, keep_orphans=profile.keep_orphans)
    return replace(box, snapshots=KIT) if runtime.kit else box


def make_workspaces(state: Path, count: int) -> None:
    for number in range(1, count + 1):
        with suppress(FileExistsError):  # It may be a link that a plugin left, which must not be looked through.
            (state / workspace(number).lstrip("/")).mkdir(parents=True)


def profile_files(version: str, profile: Profile) -> dict[str, str]:
    bundles = ["@deepseek-ai/dsh-base", f"@deepseek-ai/dsh-{profile.app}-app", *profile.bundles]
    manifest = {
        "name": f"dsh-profile-{_NAME}",
        "private": True,
        "dependencies": dict.fromkeys(profile.bundles, "*"),
        "dsh": {"profile": {"bundles": bundles, "patchReload": "startup"}},
    }
    harness = harness_rows(profile.preset, version, profile.api, profile.model, profile.hidden)
    layers = filter(str.strip, (profile.preset.rows, *profile.patches, json.dumps(harness)))
    patches = {f"layer-{number}.yml": text for number, text in enumerate(layers, 1)}
    files = patches | {
        "package.json": json.dumps(manifest),
        "cordis.patch.yml": json.dumps(preset_rows(profile.preset)),
        **{name: Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("bridge.mjs", "preload.cjs")},
    }
    if profile.exempt:
        files["compatibility.json"] = json.dumps({package: [npm_version(version)] for package in profile.exempt})
    return files


def _executable(folder: Path) -> str:
    names = sorted(path.name for path in folder.glob("deepseek-harness-sdk-runtime-*"))
    if not names:
        raise Fault(f"this Host has no DSH executable in {folder}; choose 0.1.5rc1 or later")
    return names[0]  # Its sidecars' names are longer.
