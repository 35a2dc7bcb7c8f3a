"""What a whole spec file wants, for the commands that are not about one Run."""

from collections.abc import Callable, Sequence

from dsheval.sources import digests, remote
from dsheval.sources.cache import Cache
from dsheval.sources.wants import Want, data_of, host_of, plugin_of, root_of, wants
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.plugin import Host, Plugin
from dsheval.spec.project import Project
from dsheval.spec.run import Run
from dsheval.spec.setup import Setup

Consent = Callable[[Sequence[str]], None]


def setups_of(project: Project, run: str | None = None) -> list[Setup]:
    if run:
        return [project.setup(run)]
    return [project.setup_of(document) for document in project.documents if isinstance(document, Run)]


def wants_of(project: Project, setups: list[Setup]) -> list[Want]:
    """Those of its Runs or, in a file with no Run, of its own documents."""
    found = [want for setup in setups for want in wants(setup)]
    for document in () if setups else project.documents:
        if isinstance(document, Plugin):
            found += [root_of(document), plugin_of(document)]
        elif isinstance(document, Host):
            found.append(host_of(document))
        elif isinstance(document, Benchmark) and document.dataset:
            found.append(data_of(document.dataset, document.name))
    return list(dict.fromkeys(found))


def cache_for(setups: list[Setup], wanted: list[Want], consent: Consent) -> Cache:
    """The spec may be a stranger's, so the user is asked before a download goes to a local address that it allows."""
    allowed = [origin.rstrip("/") for setup in setups for origin in setup.run.allow_origins]
    cache = Cache()
    needed = {
        origin: source.url
        for want in wanted
        for source in want.sources
        for origin in allowed
        if want.role == "plugin" and source.url and source.url.startswith(f"{origin}/")
        if not cache.find(remote.download_of(source, digests.stated(source)[0], None))
    }
    if needed:
        consent([f"The spec would download from the local address {url}" for url in needed.values()])
    return Cache(allow_origins=tuple(needed))
