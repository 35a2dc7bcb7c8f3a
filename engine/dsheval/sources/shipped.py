"""Writes the shipped lock, from a checkout: `python -m dsheval.sources.shipped [NAME...]`. Each NAME is upgraded."""

import sys

from dsheval.errors import Fault
from dsheval.paths import SPECS
from dsheval.sources import lockfile, progress, wants
from dsheval.sources.cache import Cache
from dsheval.sources.lock import Lock
from dsheval.spec.load import all_shipped
from dsheval.spec.plugin import Host, Plugin


def main(upgrades: list[str]) -> None:
    cache = Cache()
    lock = Lock(lockfile.SHIPPED_LOCK, SPECS)
    plugins = [plugin for plugin in all_shipped(Plugin) if not plugin.source.path]
    wanted = [
        *map(wants.root_of, (None, *plugins)),
        *map(wants.host_of, all_shipped(Host)),
        *map(wants.plugin_of, plugins),
    ]
    for want in dict.fromkeys([wants.PNPM, wants.BWRAP, *wanted]):
        try:
            lock.renew(want, cache, upgrade=want.name in upgrades)
        except Fault as fault:
            progress.say(f"Left unlocked: {fault}")
    lock.save()


if __name__ == "__main__":
    main(sys.argv[1:])
