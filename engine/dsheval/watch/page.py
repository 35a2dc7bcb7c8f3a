"""The board's page, and the files that it loads."""

from pathlib import Path

from dsheval.report import page as report
from dsheval.watch.guard import POLICY

_STATIC = Path(__file__).with_name("static")
_SCRIPTS = ("words.js", "parts.js", "trends.js", "bands.js", "answer.js", "settings.js", "board.js")
ASSETS = {name: report.ASSETS / name for name in ("style.css", report.SHELL, report.CHARTS)}
ASSETS |= {name: _STATIC / name for name in ("board.css", *_SCRIPTS)}


def page(name: str) -> str:
    template = _STATIC / "board.html"
    values = {"styles": ["board.css"], "bilingual": True, "policy": POLICY, "name": name}
    return report.render_page(template, scripts=[report.CHARTS], linked=True, **values)
