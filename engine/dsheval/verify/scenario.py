"""Plays a spec's steps on a bench."""

import json
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from dsheval.host.dsh import ToolResult
from dsheval.records.states import walk
from dsheval.spec.conformance import PLACEHOLDER, Damage, Outcome, Step
from dsheval.text import one_line, redact
from dsheval.verify.bench import TROUBLE, Bench
from dsheval.verify.findings import some


class Broken(Exception):
    """A step did not go as the spec says. The steps after it would prove nothing, and are not played."""


FAILURES = (Broken, *TROUBLE)


class Player:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.secret = f"secret{secrets.token_hex(12)}"
        self.called: set[str] = set()
        self.sizes: list[tuple[int, str]] = []
        self._kept: dict[str, Any] = {"secret": self.secret}
        self._typed = False
        self._open: set[str] = set()
        self._stored: set[str] = set()

    async def play(self, steps: Sequence[Step], where: str, session: str | None = None) -> None:
        """Each step in the session that it names, or all in `session`."""
        for number, step in enumerate(steps, 1):
            try:
                await self._step(step, session or step.session)
            except FAILURES as failure:
                action = step.call or step.rpc
                raise Broken(f"{where}, step {number}{f' ({action})' if action else ''}: {failure}") from None

    async def enter(self, session: str, *, activated: bool = True) -> str:
        """Open a session unless it is open, and give its id. One from before a restart is resumed as it was."""
        if session not in self._open:
            resume = session in self._stored
            await self.bench.open(_id(session), resume=resume)
            self._open.add(session)
            self._stored.add(session)
            if activated and not resume:
                await self.activate(session)
        return _id(session)

    async def activate(self, session: str) -> None:
        await self.play(self.bench.rig.spec.activate, "activate", session)

    async def stop(self) -> None:
        await self.bench.stop(self.secret if self._typed else "")

    async def _step(self, step: Step, session: str) -> None:
        if step.restart:
            await (self.stop() if step.restart == "graceful" else self.bench.crash())
            for damage in step.damage:
                _damage(self.bench.state, damage)
            self._open.clear()
            await self.bench.start()
        elif step.close:
            await self.bench.close(await self.enter(step.close, activated=step.activated))
            self._open.remove(step.close)
        else:
            await self._use(step, await self.enter(session, activated=step.activated))

    async def _use(self, step: Step, session: str) -> None:
        if step.sees or step.hides:
            return expect_tools(set(await self.bench.tools(session)), step.sees, step.hides)
        values = self._kept | {"session": session}
        args = filled(json.loads(step.args), values)
        self._typed |= "${secret}" in step.args
        if step.call:
            # Or a misspelt name would pass for the error that a step expects.
            expect_tools(set(await self.bench.tools(session)), [step.call], ())
            self.called.add(step.call)
        result = await (self.bench.call(session, step.call, args) if step.call else self.bench.rpc(str(step.rpc), args))
        self.sizes.append((size_of(result), str(step.call or step.rpc)))
        if problem := next(unmet(step.expect, result, values), None):
            given = one_line(redact(text_of(result), self.bench.rig.secrets), 300)
            raise Broken(f"{problem}; it gave: {given or 'nothing'}")
        self._kept |= {name: _part(result.value, path) for name, path in step.keep.items()}


def expect_tools(found: set[str], sees: Sequence[str], hides: Sequence[str], who: str = "the session") -> None:
    if missing := set(sees) - found:
        raise Broken(f"{who} lacks {some(missing)}")
    if shown := set(hides) & found:
        raise Broken(f"{who} has {some(shown)}, which should be hidden")


def text_of(result: ToolResult) -> str:
    """What a model would read, then the value if that says more."""
    texts = [block["text"] for block in result.content if isinstance(block.get("text"), str)]
    return "\n".join(dict.fromkeys([*texts, *([] if result.value is None else [_as_text(result.value)])]))


def size_of(result: ToolResult) -> int:
    content = "".join(_as_text(block.get("text", block)) for block in result.content)
    return max(len(text.encode(errors="replace")) for text in (content, _as_text(result.value)))


def unmet(expect: Outcome, result: ToolResult, values: dict[str, Any]) -> Iterator[str]:
    text = text_of(result)
    if result.isError != expect.error:
        yield "the result is an error" if result.isError else "the result is not an error"
    yield from (f"the result lacks `{part}`" for part in expect.contains if _spliced(part, values) not in text)
    yield from (f"the result holds `{part}`" for part in expect.lacks if _spliced(part, values) in text)
    if expect.value is not None and not fits(result.value, filled(json.loads(expect.value), values)):
        yield f"the value is not {one_line(expect.value)}"


def fits(found: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(key in found and fits(found[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return isinstance(found, list) and len(found) == len(wanted) and all(map(fits, found, wanted))
    return bool(found == wanted) and isinstance(found, bool) == isinstance(wanted, bool)


def filled(value: Any, values: dict[str, Any]) -> Any:
    """A string that is only a placeholder becomes the kept value, whatever its type."""
    if isinstance(value, dict):
        return {key: filled(item, values) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, values) for item in value]
    if not isinstance(value, str):
        return value
    whole = PLACEHOLDER.fullmatch(value)
    return values.get(whole[1], value) if whole else _spliced(value, values)


def home_files(state: Path, pattern: str) -> dict[str, Path]:
    """The regular files of a stopped sandbox's home that match. No link is followed."""
    wanted = PurePosixPath("/", pattern)
    names = (name for name, _ in walk(state / "home") if PurePosixPath("/", name).match(str(wanted)))
    paths = {name: state / "home" / name for name in names}
    return {name: path for name, path in paths.items() if not path.is_symlink() and path.is_file()}


def _damage(state: Path, damage: Damage) -> None:
    if not (files := home_files(state, damage.files)):
        raise Broken(f"no file in the home matches {damage.files}")
    for path in files.values():
        data = path.read_bytes()[: path.stat().st_size // 2] if damage.text is None else damage.text.encode()
        mode = path.stat().st_mode
        path.chmod(0o600)
        path.write_bytes(data)
        path.chmod(mode & 0o777)


def _spliced(text: str, values: dict[str, Any]) -> str:
    return PLACEHOLDER.sub(lambda match: _as_text(values.get(match[1], match[0])), text)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _part(value: Any, path: str) -> Any:
    try:
        for key in filter(None, path.split(".")):
            value = value[int(key) if isinstance(value, list) else key]
    except (LookupError, TypeError, ValueError):
        raise Broken(f"the value has no `{path}` to keep") from None
    return value


def _id(session: str) -> str:
    return f"session-{session}"
