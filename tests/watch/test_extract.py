import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.watch.drawing import read_answer
from dsheval.watch.entries import Drawing, Subject
from dsheval.watch.extract import extract, standalone, well_formed

NS = 'xmlns="http://www.w3.org/2000/svg"'
SVG = f'<svg {NS} viewBox="0 0 4 3"><circle r="1"/><path d="M0 0h4"/></svg>'
ICON = '<svg viewBox="0 0 1 1"><g/></svg>'
NESTED = f'<svg viewBox="0 0 8 6">{ICON}<rect/>{ICON}</svg>'
SCRIPTED = f'<svg {NS} onload="a()"><script>b()</script><image href="//outside.invalid/x"/></svg>'
ASKED = Drawing(subject=Subject(id="i", name="n", model="m", provider="p"), series="s", at=1, outcome="error", stem="f")


def read(text, finish="stop"):
    return read_answer(ASKED.model_copy(update={"finish": finish}), text)


@pytest.mark.parametrize(
    ("answer", "svg"),
    {
        "page": (f"<!DOCTYPE html><html><body>{SVG}</body></html>", SVG),
        "bare": (SVG, SVG),
        "fenced": (f"```html\n{SVG}\n```", SVG),
        "fenced with CRLF": (f"```svg\r\n{SVG}\r\n```\r\n", SVG),
        "prose around": (f"Here it is: {SVG} I hope you like it.", SVG),
        "upper case": ("<SVG><RECT/></SVG>", "<SVG><RECT/></SVG>"),
        "space in the closing tag": ("<svg><g/></svg >", "<svg><g/></svg >"),
        "line break in the opening tag": ("<svg\nwidth='4'><g/></svg>", "<svg\nwidth='4'><g/></svg>"),
        "icon first": (f"{ICON} and {SVG}", SVG),
        "icon last": (f"{SVG} and {ICON}", SVG),
        "nested": (NESTED, NESTED),
        "nested and self-closed": ("<svg><g/><svg x='1'/></svg>", "<svg><g/><svg x='1'/></svg>"),
        "mentioned before": (f"I use one <svg> element. {SVG}", SVG),
        "mentioned in code marks": (f'It has `<svg viewBox="0 0 4 3">` at its root. {SVG}', SVG),
        "mentioned just before": (f"One <svg>\n{SVG}", SVG),
        "mentioned before and after": (f"It opens with <svg> here {SVG} and ends with </svg>.", SVG),
        "mentioned in a comment": (f"<!-- <svg><g> -->{SVG}", SVG),
        "a larger one in a comment": (f"<!-- {SVG} -->{ICON}", ICON),
        "closed in a comment": ("<svg><!-- </svg> --><g/></svg>", "<svg><!-- </svg> --><g/></svg>"),
        "closed in CDATA": ("<svg><g><![CDATA[</svg>]]></g></svg>", "<svg><g><![CDATA[</svg>]]></g></svg>"),
        "comment never closed": (f"<!-- {SVG}", SVG),
        "greater-than in a value": ('<svg a="/>"><g/></svg>', '<svg a="/>"><g/></svg>'),
        "begun again": (f"```\n<svg><g>\n```\nSorry, again:\n```\n{SVG}\n```", SVG),
        "whole, then cut off": (f"{SVG}<svg><rect", SVG),
        "scripts, handlers and links": (SCRIPTED, SCRIPTED),
    }.values(),
)
def test_the_picture_is_found(answer, svg):
    assert extract(answer).svg == svg
    assert (read(answer).drawing.outcome, read(answer).drawing.cause) == ("picture", "")


@pytest.mark.parametrize(
    ("answer", "finish", "cause"),
    [
        ("I cannot draw that.", "stop", "refusal"),
        ("", "refusal", "refusal"),
        ("<svg><g>", "refusal", "refusal"),
        ("<svg/>", "stop", "no-svg"),
        ("<svg />", "stop", "no-svg"),
        ("<svgx><g/></svgx>", "stop", "no-svg"),
        ("&lt;svg&gt;&lt;g/&gt;&lt;/svg&gt;", "stop", "no-svg"),
        ("Put the shapes in <svg>...</svg>.", "stop", "no-svg"),
        ("<html><canvas></canvas></html>", "stop", "no-svg"),
        ("<ſvg><g/></ſvg>", "stop", "no-svg"),
        (SVG[:-6], "stop", "cut-off"),
        (NESTED[:-6], "stop", "cut-off"),
        ("<!DOCTYPE html><html><head>", "length", "cut-off"),
        ("", "length", "cut-off"),
    ],
)
def test_an_answer_without_a_picture_is_kept_with_its_cause(answer, finish, cause):
    found = read(answer, finish)
    assert (found.drawing.outcome, found.drawing.cause, found.drawing.stem) == ("no-picture", cause, "f")
    assert (found.text, found.svg) == (answer, "")


def test_an_empty_answer_is_an_error_and_has_no_file():
    drawing = read(" \n").drawing
    assert (drawing.outcome, drawing.cause, drawing.stem) == ("error", "empty", "")


def test_a_whole_picture_counts_though_the_page_was_cut_off():
    assert read(f"<html>{SVG}</bo", "length").drawing.outcome == "picture"


@pytest.mark.parametrize("svg", ["<svg><g></svg>", "<svg width=4><g/></svg>", "<svg><g a='1' a='2'/></svg>"])
def test_bad_xml_is_flagged(svg):
    assert (read(svg).drawing.outcome, read(svg).drawing.cause) == ("picture", "malformed")


@pytest.mark.parametrize(
    ("answer", "file"),
    [
        (SVG, SVG),
        (SCRIPTED, SCRIPTED),
        ("<svg><g/></svg>", f"<svg {NS}><g/></svg>"),
        ("<svg xmlns='https://www.w3.org/2000/svg'><g/></svg>", f"<svg {NS}><g/></svg>"),
        ("<SVG><RECT/><clipPath/></SVG>", f"<svg {NS}><rect/><clipPath/></svg>"),
        ("<svg><g/></SVG>", f"<svg {NS}><g/></svg>"),
        (
            '<svg><use xlink:href="#a"/></svg>',
            f'<svg {NS} xmlns:xlink="http://www.w3.org/1999/xlink"><use xlink:href="#a"/></svg>',
        ),
        (
            "<svg><text>a&nbsp;b & c &amp; &#65; &what;<![CDATA[&]]></text></svg>",
            f"<svg {NS}><text>a\xa0b &amp; c &amp; &#65; &amp;what;<![CDATA[&]]></text></svg>",
        ),
        (
            '<style>g>.a{fill:red}</style><svg><g class="a"/></svg>',
            f'<svg {NS}><style>g&gt;.a{{fill:red}}</style><g class="a"/></svg>',
        ),
        ("<style>body{margin:0}</style><svg><g/></svg>", f"<svg {NS}><g/></svg>"),
    ],
)
def test_the_file_stands_without_its_page(answer, file):
    assert read(answer).svg == file
    assert well_formed(file)


PIECES = ["<svg", "<SVG", "<svg>", "</svg>", "</svg ", ">", "/>", "<g>", "</g>", " ", "\n", '"', "'", "<!--", "-->"]
PIECES += ["<![CDATA[", "]]>", "```", "&", "nbsp;", "<style>", "</style>", "class=", "xmlns=", "\ud800", "\x00", "鹈"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_a_piece_of_itself_or_nothing(answer):
    svg = extract(answer).svg
    assert svg in answer
    if svg:
        assert svg.lower().startswith("<svg") and svg.lower().rstrip("> \n").endswith("</svg")
        assert standalone(svg, answer).startswith(f"<svg {NS}")
    assert (read(answer).drawing.outcome == "picture") == bool(svg)


@given(*[st.text(st.characters(exclude_characters="<"))] * 2)
def test_prose_never_changes_the_picture(before, after):
    assert extract(before + NESTED + after).svg == NESTED


@pytest.mark.parametrize(
    "unit",
    ["<svg ", "<svg>", '<svg a="', "<svg>x</svg>", "</svg ", "<!--", "<![CDATA[", "<style>", "&a", " xmlns ", " "],
)
def test_a_flood_of_one_token_is_read_to_the_end(unit):
    # Quadratic work on this much text would outlast the suite's timeout.
    flood = unit * (300_000 // len(unit))
    assert read(f"{flood}\n```\n<svg class='a'><g/></svg>").drawing.outcome == "picture"
