"""The spec keys that only the search and research protocols read."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from dsheval.spec.base import Misfit, Name, Part, Text

if TYPE_CHECKING:
    from dsheval.spec.task import Task

ToolKind = Literal["search", "fetch", "subagent", "file", "planning", "other"]
Lane = Literal["documented-default", "common-provider", "best-configured"]


def _origin(text: str) -> str:
    parts = urlsplit(text)
    bare = text.rstrip("/") == f"{parts.scheme}://{parts.netloc}" and "@" not in text
    if parts.scheme not in ("http", "https") or not parts.hostname or not bare or parts.port == 0:
        raise ValueError("an origin is a scheme, a host and a port, such as http://127.0.0.1:8888")
    return text.rstrip("/")


class Deliverable(Part):
    """Something that a report must contain."""

    id: Name
    about: Text
    """What it is, for the judge."""
    terms: tuple[Annotated[tuple[Text, ...], Field(min_length=1)], ...] = Field(min_length=1)
    """Groups of words. One word of each group must stand in the report, outside what repeats the question."""
    critical: bool = True
    """A report without it cannot pass."""


class WebExpect(Part):
    retrievals: PositiveInt | None = None
    """The fewest searches and fetches that must succeed."""
    sources: PositiveInt | None = None
    """The fewest different sites on which a cited page must be open."""
    deliverables: tuple[Deliverable, ...] = ()
    """What the report must contain. They make a research task long-form."""
    graded: bool = False
    """The Run's judge checks the answer's claims against the pages that it cites."""

    @model_validator(mode="after")
    def _deliverables_differ(self) -> Self:
        ids = [deliverable.id for deliverable in self.deliverables]
        for index, name in enumerate(ids):
            if name in ids[:index]:
                raise Misfit(f"two deliverables have the id {name!r}", "deliverables", index, "id")
        return self


class WebLimits(Part):
    searches: NonNegativeInt | None = None
    """Search queries. A call that holds three queries counts as three."""
    query_uses: PositiveInt | None = None
    """Uses of any one query."""
    research_calls: NonNegativeInt | None = None
    """Calls of tools of the kinds `fetch` and `other`."""
    tool_calls: NonNegativeInt | None = None
    """Calls of any tool."""
    subagents: NonNegativeInt | None = None
    """Child sessions."""


class WebTask(Part):
    derived_from: Text | None = None
    """The id of a graded long-form task. This one has no steps: it asks whether that research was finished."""
    origin: str = ""
    """Where the task comes from. It is kept with each of its records."""


class WebBenchmark(Part):
    questions: tuple[Text, ...] = ()
    """The ids of the `dataset` rows to ask, in order. A row is a JSON line with `id` and `prompt`."""
    offer: tuple[Literal["search", "fetch"], ...] = ("search",)
    """The kinds of tools that the search protocol offers, alike to C0 and to each plugin."""
    corpus: Path | None = None
    """A JSON Lines file of pages that stands in for the search service and the whole web."""

    @model_validator(mode="after")
    def _web_tasks_fit(self) -> Self:
        protocol, tasks = getattr(self, "protocol", ""), getattr(self, "tasks", ())
        if protocol not in ("search", "research"):
            return self
        if bool(self.questions) != bool(getattr(self, "dataset", None)):
            raise ValueError("`dataset` and `questions` go together: the file, and the ids of its rows to ask")
        ids = [*(task.id for task in tasks), *self.questions]
        if len(set(ids)) < len(ids) and self.questions:
            raise Misfit("an id stands twice among the questions and tasks", "questions")
        if protocol == "research" and "offer" in self.model_fields_set:
            raise Misfit("`offer` is for the search protocol; research offers every tool", "offer")
        for index, task in enumerate(tasks):
            if cause := _misfit(task, tasks, protocol):
                raise Misfit(cause, "tasks", index)
        return self


def _misfit(task: "Task", tasks: Sequence["Task"], protocol: str) -> str:
    if task.derived_from is None:
        if len(task.asks) != 1 or task.steps[-1].ask is None:
            return f"a {protocol} task has one `ask`, as its last step; make a task of each question"
        long_form = (expect := task.steps[-1].expect) and expect.deliverables
        return "`deliverables` are for the research protocol" if long_form and protocol == "search" else ""
    if task.steps or task.limits:
        return "a derived task takes its steps and limits from its source; remove them here"
    expects = [step.expect for other in tasks if other.id == task.derived_from for step in other.asks]
    if not any(expect and expect.graded and expect.deliverables for expect in expects):
        return f"`derivedFrom` must name a task with `deliverables` and `graded: true`, not {task.derived_from!r}"
    return ""


class WebPlugin(Part):
    tools: dict[Text, ToolKind] = {}
    """The kind of each of its tools. List `web_search` or `web_fetch` too if it replaces their provider."""
    platforms: tuple[Literal["linux", "macos", "windows"], ...] = ()
    """The systems that it runs on; all if empty. The sandbox is Linux."""
    needs: tuple[Text, ...] = ()
    """What it needs that no sandbox supplies, such as a Docker engine. `plan` shows each as an obstacle."""


class WebRun(Part):
    lane: Lane = "documented-default"
    """How the plugins' providers were chosen. Trials are never shared between lanes."""
    private_tasks: Path | None = None
    """A local file like `tasksFrom`. Each row replaces the question and answers of the task with its id."""
    allow_origins: tuple[Annotated[str, AfterValidator(_origin)], ...] = ()
    """Origins of local stand-ins that the URL guard lets through."""
