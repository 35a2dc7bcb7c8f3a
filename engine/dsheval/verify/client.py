"""The plugin's client UI, loaded in Chromium."""

import re

from dsheval.errors import Fault
from dsheval.host.web import PAGE_STATE, PORT, login_url
from dsheval.text import one_line
from dsheval.verify.bench import TROUBLE, Rig, open_bench
from dsheval.verify.browser import Chromium, Visit, visit
from dsheval.verify.findings import Finding, judged

_VARYING = re.compile(r"\n\s+at .*|rev=\w+")


async def check_client(rig: Rig, package: str, chromium: Chromium) -> Finding:
    """The control is loaded only if there is something that it could explain."""
    rig = rig.using("web")
    try:
        page = await _visit(rig, chromium)
        problems = _problems(page)
    except TROUBLE as trouble:
        page, problems = None, [f"in the web app, {trouble}"]
    if own := [problem for problem in problems if f"\n{package}: " in problem]:
        problems = own
    elif problems:
        known = _problems(await _control(rig, chromium))
        problems = [problem for problem in problems if problem not in known]
    if page and not problems and package not in page.facts:
        problems.append("the web app does not load its client; check dsh.client.platform and its row")
    return judged("client", problems, f"it loads with no error in {page and page.browser}", host=rig.host)


async def _visit(rig: Rig, chromium: Chromium) -> Visit:
    async with open_bench(rig) as bench:
        await bench.start()
        url, running = await login_url(bench.dsh), bench.dsh.running
        return await visit(chromium, rig.sandbox, rig.runtime.root, url, PAGE_STATE, lambda: running.dial(PORT))


async def _control(rig: Rig, chromium: Chromium) -> Visit:
    try:
        page = await _visit(rig.bare(), chromium)
    except TROUBLE as trouble:
        raise Fault(f"the web app of {rig.host} does not work even without the plugin: {trouble}") from None
    if not page.ready:
        raise Fault(f"the web UI of {rig.host} does not start even without the plugin: {one_line(page.text)}")
    return page


def _problems(page: Visit) -> list[str]:
    errors = [f"the page reports {_VARYING.sub('', error)}" for error in page.errors]
    return errors if page.ready else [*errors, f"the web UI did not start: {page.text or 'the page is blank'}"]
