"""HTML pages in dsheval's style. Every value is escaped, and `Words` appear in the reader's language."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from dsheval.report import wording
from dsheval.report.figures import Words
from dsheval.text import printable

ASSETS = Path(__file__).with_name("assets")
SHELL = "shell.js"
"""The theme and language switches."""
CHARTS = "vendor/chart.min.js"
_TEMPLATES = Path(__file__).with_name("templates")


def render_page(template: Path | str, *, scripts: Sequence[str] = (), linked: bool = False, **values: object) -> str:
    """Fill in a template that extends `base.html`: one of the report's by name, or any other by path.

    The stylesheet and `scripts` are embedded, or if `linked` are expected in `assets/` beside the page.
    """
    path = _TEMPLATES / template
    allowed = "'self'" if linked else " ".join(_hash_source(asset(name)) for name in (SHELL, *scripts))
    policy = f"default-src 'none'; script-src {allowed}; style-src 'self' 'unsafe-inline'; img-src data:"
    settings = {"policy": f"{policy}; base-uri 'none'; form-action 'none'", "scripts": scripts, "linked": linked}
    return _environment(path.parent).get_template(path.name).render({"bilingual": False, **settings, **values})


@cache
def asset(name: str) -> Markup:
    return Markup((ASSETS / name).read_text(encoding="utf-8"))


def _hash_source(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _shown(value: object) -> object:
    if isinstance(value, Words):
        both = Markup('<span data-in="en">{}</span><span data-in="zh">{}</span>')
        return printable(value.en) if value.en == value.zh else both.format(printable(value.en), printable(value.zh))
    return printable(value) if type(value) is str else value


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, _TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(t=wording.words, w=wording, asset=asset)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
