"""The time that the relay and the gateway add to the first byte of a streamed call.

One Node client sends requests of DSH's size (25 KB) one after another: from dsheval's sandbox through the relay and the
gateway, and from bare bubblewrap straight to the stand-in. The two take turns; the figures are medians, after ten
discarded calls. No command runs a client of one's own, so this part calls the sandbox and the gateway as `apply` does.
"""

import asyncio
import json
import subprocess
from collections.abc import Iterator
from statistics import median, quantiles

from benchmarks import bare, stand_in
from benchmarks.bench import Bench, same
from benchmarks.table import Figure, Finding, amount
from dsheval.gateway.client import ModelClient
from dsheval.gateway.gate import Gate, Upstream
from dsheval.sources.cache import Cache
from dsheval.sources.lock import Lock
from dsheval.sources.wants import root_of
from dsheval.spec.load import load
from dsheval.spec.model import Model
from dsheval.spec.task import Limits
from dsheval_sandbox import Box

GOAL_MS = 5
DISCARDED = 10
_CLIENT = """
const [url, count] = process.argv.slice(1)
const messages = [{ role: 'user', content: 'word '.repeat(5000) + 'last' }]
const body = JSON.stringify({ model: 'stand-in', stream: true, messages })
const times = []
while (times.length < count) {
  const began = performance.now()
  let first, text = ''
  for await (const chunk of (await fetch(url, { method: 'POST', body })).body) {
    first ??= performance.now() - began
    text += Buffer.from(chunk)
  }
  if (!text.includes('"last"') || !text.includes('[DONE]')) throw new Error(text)
  times.push(first)
}
console.log(JSON.stringify(times))
"""


def prepare(bench: Bench) -> None:
    bench.write("model.yaml", stand_in.MODEL)
    _box(bench, 0)
    bare.bubblewrap()


def measure(bench: Bench) -> Iterator[Finding]:
    count, rounds = (DISCARDED + 20, 1) if bench.quick else (DISCARDED + 100, 5)
    box, model = _box(bench, count), load(bench.folder / "model.yaml").named(Model, "stand-in")
    through, direct = list[float](), list[float]()
    with stand_in.serving("echo"):
        for _ in range(rounds):
            through += json.loads(asyncio.run(_through(box, model, count)))[DISCARDED:]
            output, _ = bare.start(box, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).communicate()
            direct += json.loads(output)[DISCARDED:]
            same("model calls", stand_in.calls(), 2 * count)
    added = median(through) - median(direct)
    sides = amount(median(through), "ms"), f"{amount(median(direct), 'ms')}, a direct call"
    work = "First byte of a streamed call through the gateway"
    yield Figure(work, *sides, f"{amount(added, 'ms')} added", f"under {GOAL_MS} ms", added < GOAL_MS)
    slow = (amount(quantiles(times, n=20)[-1], "ms") for times in (through, direct))
    yield f"`gateway`: {len(through)} calls each way, with 95th percentiles of {' and '.join(slow)}."


def _box(bench: Bench, count: int) -> Box:
    cache, want = Cache(), root_of(None)
    root = cache.get(want, Lock.beside(bench.folder / "model.yaml").ensure(want, cache))
    command = ("node", "--input-type=module", "-e", _CLIENT, f"{stand_in.URL}/chat/completions", str(count))
    return Box(root, command, {}, (), "/tmp")


async def _through(box: Box, model: Model, count: int) -> bytes:
    async with ModelClient(model, None) as client:
        gate = Gate(Upstream(client.provider))
        gate.begin(Limits().model_copy(update={"model_calls": count}))
        finished = await bare.bubblewrap().run(box, bare.PATIENCE, gate)
    if finished.code:
        raise RuntimeError(f"the client exited with {finished.code}\n{finished.stderr}")
    return finished.stdout
