"""How getting a source can fail, beyond an unreachable registry."""

from dsheval.errors import Fault, Mismatch


class Uninstallable(Fault):
    """The package is at fault, not the network: it does not exist, is malformed or needs what is not allowed."""


def mismatch(what: str, expected: str, found: str) -> Mismatch:
    return Mismatch(
        f"{what} does not match its digest, so none of it was used.\n  expected {expected}\n  found    {found}"
    )
