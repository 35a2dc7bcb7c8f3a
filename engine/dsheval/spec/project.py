"""A spec file with all that it names."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar, cast

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec.base import Document, Misfit
from dsheval.spec.hints import listed, unknown
from dsheval.spec.library import Library, SpecFile, Written
from dsheval.spec.limits import MOST_PROBLEMS
from dsheval.spec.model import REFERENCE, Model
from dsheval.spec.resolve import Resolver
from dsheval.spec.run import Run
from dsheval.spec.setup import Setup
from dsheval.spec.yaml import Key

D = TypeVar("D", bound=Document)


def refuse(problems: Iterable[Problem]) -> BadInput:
    """Each problem once, in the order of the files and their lines."""
    unique = list(dict.fromkeys(problems))
    files = {file: rank for rank, file in enumerate(dict.fromkeys(p.place.file for p in unique if p.place))}
    unique.sort(key=lambda p: (files[p.place.file], p.place.line or 0, p.place.column or 0) if p.place else (-1, 0, 0))
    more = [f"and more: only the first {2 * MOST_PROBLEMS} errors are shown"] * (len(unique) > 2 * MOST_PROBLEMS)
    return BadInput(*unique[: 2 * MOST_PROBLEMS], *more)


class Project:
    def __init__(self, library: Library, root: SpecFile) -> None:
        self.library, self._root = library, root

    @property
    def file(self) -> Path:
        return self._root.path

    @property
    def documents(self) -> tuple[Document, ...]:
        """Those of the file itself."""
        return tuple(written.document for written in self._root.written.values() if written.document)

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return tuple(dict.fromkeys(self.library.warnings))

    def named(self, cls: type[D], name: str, *, by: Document | None = None, at: Sequence[Key] = ()) -> D:
        """Looks in the file of the document `by` (else the project's), then its includes, then the shipped specs."""
        if cls is Model and name == REFERENCE.name:
            return cast(D, REFERENCE)
        naming = self.written(by) if by else None
        start = naming.file if naming else self._root
        before = len(self.library.problems)
        found = self.library.find(cls.__name__, name, start)
        if found and found.sound and len(self.library.problems) == before:
            return cast(D, found.document)
        if found or len(self.library.problems) > before or not all(file.whole for file in start.scope()):
            raise BadInput(*self.library.problems[: 2 * MOST_PROBLEMS + 1])
        place = naming.place(*at) if naming else Place(self.file)
        raise BadInput(Problem(unknown(cls.__name__, name, self.known(cls, by=by)), place))

    def known(self, cls: type[Document], *, by: Document | None = None) -> list[str]:
        """The names that `named` would find."""
        naming = self.written(by) if by else None
        names = self.library.names(cls.__name__, naming.file if naming else self._root)
        return [*names, REFERENCE.name] if cls is Model else names

    def only(self, cls: type[D], name: str | None = None) -> D:
        """The file's one document of a kind, or the one of that name."""
        found = {document.name: document for document in self.documents if isinstance(document, cls)}
        kind = cls.__name__
        if name is not None:
            return self.named(cls, name)
        if len(found) == 1:
            return next(iter(found.values()))
        message = (
            f"the file holds more than one {kind} ({listed(found)}); choose one with --{kind.lower()} NAME"
            if found
            else f"the file holds no {kind}; add a document with `kind: {kind}`"
        )
        raise BadInput(Problem(message, Place(self.file)))

    def written(self, document: Document) -> Written | None:
        """Where a document, or the one that it is an altered copy of, was written."""
        key = type(document).__name__, document.name
        alike = [file.written[key] for file in self.library.files.values() if key in file.written]
        return next((written for written in alike if written.document is document), alike[0] if alike else None)

    def place(self, document: Document, *path: Key) -> Place:
        """The place of a value, or of the nearest one above it that was written."""
        written = self.written(document)
        return written.place(*path) if written else Place(self.file)

    def problems(self, document: Document, misfits: Iterable[Misfit]) -> list[Problem]:
        return [Problem(str(misfit), self.place(document, *misfit.path)) for misfit in misfits]

    def setup(self, run: str | None = None, *, tasks: Sequence[str] = (), plugins: Sequence[str] = ()) -> Setup:
        """`tasks` and `plugins` replace the Run's choice."""
        chosen = self.only(Run, run)
        if tasks:
            chosen = chosen.model_copy(update={"tasks": tuple(dict.fromkeys(tasks)), "sample": None})
        if plugins:
            names = tuple(name for name in dict.fromkeys(plugins) if name != "C0")
            chosen = chosen.model_copy(update={"plugins": names, "plugins_from": None})
        return self.setup_of(chosen)

    def setup_of(self, run: Run) -> Setup:
        return Resolver(self, run).setup()
