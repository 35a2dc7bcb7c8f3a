"""What a plugin really did, from a Run's records."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dsheval.audit.findings import Conduct, Contact
from dsheval.records.manifest import ConditionInfo
from dsheval.records.results import Results
from dsheval.records.store import FILE, open_store
from dsheval.records.transcript import ModelCall, WebRequest
from dsheval.spec.setup import Setup


def observed(setups: list[Setup], records: Path, plugin: str, digest: str) -> Iterator[Conduct]:
    if not (records / FILE).is_file():
        return
    with open_store(records) as store:
        for setup in setups:
            if applied := store.applied(setup.run.name, setup.file, None):
                results = Results(store, store.manifest(applied))
                yield from (_conduct(results, c, digest) for c in results.manifest.conditions if c.name == plugin)


def _conduct(results: Results, condition: ConditionInfo, digest: str) -> Conduct:
    admission = results.admission(condition.name)
    requests: list[WebRequest] = list(admission.requests) if admission else []
    calls: list[ModelCall] = []
    written: set[str] = set()
    keys = results.segment_keys(condition.name)
    for segment in map(results.segment, keys):
        requests += segment.requests
        calls += segment.idle_calls
        calls += (call for turn in segment.turns for call in turn.model_calls if call.purpose in ("plugin", "child"))
        written.update(segment.written)
    contacts = Counter((request.host, request.port, request.refused) for request in requests)
    return Conduct(
        run=results.manifest.run,
        batch=results.manifest.batch,
        current=bool(condition.origin and condition.origin.digest == digest),
        segments=len(keys),
        hosts=tuple(
            Contact(host=host, port=port, refused=why, requests=n) for (host, port, why), n in sorted(contacts.items())
        ),
        model_calls=len(calls),
        model_tokens=sum(call.usage.total for call in calls),
        failed_calls=sum(bool(call.error) for call in calls),
        written=tuple(sorted(written)),
        tools=admission.tools if admission else (),
    )
