"""The two model APIs. The gateway reads both and translates neither."""

from dsheval.gateway.wire.anthropic import Anthropic
from dsheval.gateway.wire.base import Wire
from dsheval.gateway.wire.openai import OpenAi
from dsheval.spec.model import Api

WIRES: dict[Api, Wire] = {"openai": OpenAi(), "anthropic": Anthropic()}
