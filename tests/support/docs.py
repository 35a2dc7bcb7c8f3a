"""The manual's pages and their examples."""

import re
from typing import NamedTuple

from support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


class Example(NamedTuple):
    language: str
    text: str


def examples(page):
    return [Example(*found) for found in re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.M | re.S)]
