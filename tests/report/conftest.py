import pytest

from dsheval.records.manifest import Origin
from dsheval.records.score import Check, Cost
from dsheval.records.transcript import Admission, Injection, ModelCall, Segment, ToolCall, Turn, WebRequest
from dsheval.spec.model import Prices
from dsheval.spec.ranking import Gate
from support.recorded import measured, record, rows_of

HOSTILE = '</script><img src=x onerror=alert(1)>[a](http://b.example)|\x1b[2J\x00\u202e"&'


def private(field):
    return f"PRIVATE-{field}-{HOSTILE}"


def _segments(row):
    texts = ("text", "answer", "session", "workspace", "context")
    call = {field: private(f"call.{field}") for field in ("name", "session", "result", "meta", "refused")}
    turn = Turn(
        kind="ask",
        seconds=1,
        **{field: private(f"turn.{field}") for field in texts},
        tool_calls=[ToolCall(arguments={"query": private("arguments")}, seconds=0.1, **call)],
        model_calls=[ModelCall(session=private("model.session"), error=private("model.error"), seconds=0.5)],
        injections=[Injection(source=private("source"), text=private("injection"))],
        approvals=[private("approvals")],
    )
    asking = Segment(
        turns=[turn],
        requests=[WebRequest(method="GET", host=private("host"), refused=private("refused"))],
        **{field: private(field) for field in ("failure", "state", "log")},
        **{field: [private(field)] for field in ("barriers", "written", "plugin_tools")},
    )
    told = Segment(turns=[Turn(kind="say", text=private("told"))])
    return {(row.condition, row.track): told, (row.condition, row.track, row.task, row.repeat): asking}


def _stages(row):
    urls = ["https://PRIVATE-link.example/a", "javascript:alert(1)"]
    links = [{"url": url, "state": "dead", "cited": True, "text": private("page")} for url in urls]
    return {"links": {"links": links}, "judge": {"reasons": [private("judge")]}, "report": None}


@pytest.fixture(scope="session")
def planted():
    """An unfinished run of 30 tasks with a distinct marker, and hostile text, in every private field."""
    fields = {
        "task": lambda i: f"t{i}" if i else f"=t0{HOSTILE}",
        "category": "plain",
        "group": lambda i: f"PRIVATE-group-{i % 10}",
        "answer": "=" + private("answer"),
        "reason": private("reason"),
        "checks": [Check(name=private("check"), held=False, detail=private("detail"))],
        "cause": "never-stored",
        "metrics": {"f1": 0.5},
        "asking": Cost(input=900, output=9, first_prompt=900, seconds=1),
        "seeding": {"PRIVATE-key": Cost(input=5000)},
    }
    letters = {"C0": "f" * 30, "good": "p" * 28 + "fh", "shaky": "pf" * 13 + "eu--"}
    arms = [
        rows_of(name, found, track, repeat=repeat, **fields)
        for name, found in letters.items()
        for track in ("passive", "guided")
        for repeat in (1, 2)
    ]
    origin = Origin(role="plugin", name="good", version="/PRIVATE-version/1.0.0", digest="ab" * 32)
    infos = {"good": {"description": private("plugin"), "origin": origin, "repository": "Someone/Good"}}
    return measured(
        *arms,
        rows_of("broken", "e" * 30, task=fields["task"]),
        infos={**infos, "broken": {"fault": private("fault")}},
        description=private("description"),
        model="/PRIVATE-model/tiny.gguf",
        judge="http://PRIVATE-judge.example/v1",
        repeats=2,
        prices=Prices(input=1, output=2),
        gates=[Gate(min_accuracy=0.8, track="guided")],
    )


@pytest.fixture(scope="session")
def planted_spec(planted, tmp_path_factory):
    admission = Admission(tools=[private("tools")], rows=[private("rows")], warnings=[private("warnings")])
    return record(tmp_path_factory.mktemp("planted"), planted, _segments, _stages, admission)


@pytest.fixture
def browse(chromium):
    """Opens a local page. The test fails if the page logs, opens an alert or asks the network for anything."""
    contexts, trouble = [], []

    def open_page(path, fragment="", **options):
        contexts.append(chromium.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            page.on(event, lambda what, event=event: trouble.append((event, str(what))))
        page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []
