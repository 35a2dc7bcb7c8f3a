"""A protocol supplies a benchmark's tool preset, its scoring and its comparison with C0."""

from functools import cache
from pkgutil import resolve_name

from dsheval.protocols.base import Protocol
from dsheval.spec.benchmark import ProtocolName

_PROTOCOLS: dict[ProtocolName, str] = {
    "chat": "dsheval.protocols.chat:Chat",
    "memory": "dsheval.protocols.memory:Memory",
    "search": "dsheval.protocols.web.search:Search",
    "research": "dsheval.protocols.web.research:Research",
}


@cache
def protocol_named(name: ProtocolName) -> Protocol:
    protocol: Protocol = resolve_name(_PROTOCOLS[name])()
    return protocol
