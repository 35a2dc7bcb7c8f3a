"""What stands between a plugin and a run, as far as can be told without a process or a connection."""

import os

from dsheval.spec.plugin import Plugin


def obstacles(plugin: Plugin) -> list[str]:
    found = [
        f"no pinned version ({source.unpinned}); copy its spec and name an exact version or commit"
        for source in (*plugin.companions, plugin.source)
        if source.unpinned
    ]
    if plugin.platforms and "linux" not in plugin.platforms:
        found.append(f"it runs only on {' and '.join(plugin.platforms)}, and the sandbox is Linux")
    found += [f"{name} is not set" for name in plugin.required_env if not os.environ.get(name, "").strip()]
    return found + [f"it needs {need}, which the sandbox does not supply" for need in plugin.needs]
