"""Builds of the work tree, offline, in two folders."""

import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from dsheval.digest import file_digest
from dsheval.records.states import TooBig, walk
from dsheval.scratch import scratch_folder
from dsheval.spec.conformance import Build
from dsheval.verify.findings import Finding, counted, finding, judged, some
from dsheval.verify.tree import NPM_ENV, Tree
from dsheval_sandbox import Box, Finished, Mount, Sandbox
from dsheval_sandbox.rootfs import ENVIRONMENT

# They differ in depth, so that a relative path which climbs out of the tree shows too.
FOLDERS = ("/ws/first/package", "/ws/second/and/deeper/checkout")


class BuildFailed(Exception):
    pass


@dataclass(frozen=True)
class Builder:
    sandbox: Sandbox
    root: Path
    modules: Path
    tree: Tree
    build: Build

    async def check(self, packed: dict[str, str], *, twice: bool) -> list[Finding]:
        """`packed` has the digests of the candidate's files."""
        try:
            first = await self._build(FOLDERS[0])
        except BuildFailed as failure:
            return failed_build(*failure.args)
        held = f"{counted(len(self.build.commands), 'command')} passed, and gave the packed files"
        findings = [judged("build", list(self._unlike(first, packed)), held)]
        if twice:
            try:
                second = await self._build(FOLDERS[1])
                changed = {name for name, _ in first.items() ^ second.items()}
                problems = [f"the two builds differ in {some(changed)}"] if changed else []
            except BuildFailed as failure:
                problems = [f"in the second folder, {failure.args[0]}", *failure.args[1:]]
            findings.append(judged("determinism", problems, f"all {counted(len(first), 'file')} are the same"))
        return findings

    def _unlike(self, built: dict[str, str], packed: dict[str, str]) -> Iterator[str]:
        if missing := [output for output in self.build.outputs if not any(_within(name, output) for name in built)]:
            yield f"the build did not write {some(missing)}"
        # The byte gate answers for the files that the build leaves alone.
        written = (name for name in packed if self._is_output(name) or built.get(name) != self.tree.files.get(name))
        if stale := [name for name in written if built.get(name) != packed[name]]:
            yield f"the build does not give the packed {some(stale)}"

    def _is_output(self, name: str) -> bool:
        return any(_within(name, output) for output in self.build.outputs)

    async def _build(self, folder: str) -> dict[str, str]:
        """The digest of every file in the tree afterwards."""
        sources = {name: digest for name, digest in self.tree.files.items() if not self._is_output(name)}
        with scratch_folder() as copy:
            Tree(self.tree.folder, sources, ()).copy_to(copy)
            mounts = (Mount(copy, folder, writable=True), Mount(self.modules, f"{folder}/node_modules"))
            env = NPM_ENV | {"PATH": f"{folder}/node_modules/.bin:{ENVIRONMENT['PATH']}"}
            for command in self.build.commands:
                box = Box(self.root, ("bash", "-o", "pipefail", "-ec", command), env, mounts, folder)
                _require(command, await self.sandbox.run(box, self.build.seconds))
            try:
                return {name: file_digest(copy / name) for name, status in walk(copy) if stat.S_ISREG(status.st_mode)}
            except TooBig as error:
                raise BuildFailed(str(error)) from None


def failed_build(why: str, *output: str) -> list[Finding]:
    return [finding("build", "FAIL", why, details=output), finding("determinism", "NOT_RUN", "it does not build")]


def _within(name: str, output: str) -> bool:
    return PurePosixPath(name).is_relative_to(output)


def _require(command: str, finished: Finished) -> None:
    if finished.code or finished.timed_out or finished.overrun:
        limit = "time" if finished.timed_out else finished.overrun
        how = f"overran its {limit} limit" if limit else f"exited with code {finished.code}"
        output = f"{finished.stdout[-4000:].decode(errors='replace')}\n{finished.stderr}"
        lines = [line for line in output.splitlines() if line.strip() and not line.lstrip().startswith("at ")]
        raise BuildFailed(f"`{command}` {how}", *lines[-12:])
