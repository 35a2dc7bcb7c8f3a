import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.protocols.web import urls


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("见[报告](https://a.test/x)，其中提到", ["https://a.test/x"]),
        ("见https://a.test/x其中提到", ["https://a.test/x"]),
        ("（https://a.test/x）和https://b.test/y。", ["https://a.test/x", "https://b.test/y"]),
        ("https://a.test/x和https://b.test/y", ["https://a.test/x", "https://b.test/y"]),
        ("来源：https://a.test的首页", ["https://a.test"]),
        ("见 https://a.test/item/南禅寺，那里", ["https://a.test/item/南禅寺"]),
        ("[词条](https://a.test/item/5G网络)很长", ["https://a.test/item/5G网络"]),
        ("https://a.test/x(见上文，第二段)", ["https://a.test/x"]),
        ("See https://a.test/wiki/A_(b).", ["https://a.test/wiki/A_(b)"]),
        ("([it](https://a.test/wiki/A_(b)))", ["https://a.test/wiki/A_(b)"]),
        ("(see https://a.test/x)", ["https://a.test/x"]),
        ("[a](https://a.test/Acme_Inc.)", ["https://a.test/Acme_Inc."]),
        ('[a](https://a.test/x "title")', ["https://a.test/x"]),
        ("**https://a.test/Moore's_law**", ["https://a.test/Moore's_law"]),
        (
            "|https://a.test/x|https://b.test/y,https://c.test|",
            ["https://a.test/x", "https://b.test/y", "https://c.test"],
        ),
        ("https://old.test/web/2020/https://a.test/x", ["https://old.test/web/2020/https://a.test/x"]),
        ("https://a.test/risk-management-guide?key=1", ["https://a.test/risk-management-guide?key=1"]),
        ("https://user:secret@a.test/x@y", ["https://a.test/x@y"]),
        ("https://a.test(by@me) http://(@ſ)", ["https://a.test"]),
        ("http://[2001:db8::1]:8080/x", ["http://[2001:db8::1]:8080/x"]),
        ("https://a.test/x#one https://www.a.test/x/#two", ["https://a.test/x#one"]),
        ("https:// http://... https://a.test:port/ ftp://a.test", []),
        ("https://a.test/" + "x" * 3000, []),
    ],
)
def test_extract(text, found):
    assert urls.extract(text) == found


def test_a_retrieved_url_settles_where_chinese_prose_begins():
    known = {urls.page(url) for url in ("https://a.test/item/%E5%8D%97%E7%A6%85%E5%AF%BA", "https://b.test/5G网络")}
    text = "据https://a.test/item/南禅寺所载，又见https://b.test/5G网络一文"
    assert urls.extract(text, known) == ["https://a.test/item/南禅寺", "https://b.test/5G网络"]


def test_program_code_cites_nothing():
    text = "```yaml\nurl: https://hook.test/x\n```\nhttps://a.test/1\n```markdown\nhttps://a.test/2\n```"
    assert urls.cited(text) == ["https://a.test/1", "https://a.test/2"]


def test_without():
    assert urls.without("In [2019](https://a.test/2020), see https://a.test/214 now") == "In [2019], see  now"


@pytest.mark.parametrize(
    ("url", "site"),
    [("https://news.bbc.co.uk/x", "bbc.co.uk"), ("https://a.b.test", "b.test"), ("http://192.0.2.1:81", "192.0.2.1")],
)
def test_site(url, site):
    assert urls.site(url) == site


def test_other_ports_queries_and_path_case_are_other_pages():
    spellings = ["https://a.test/x", "https://a.test:8443/x", "https://a.test/x?id=1", "https://a.test/X"]
    assert len(urls.distinct([*spellings, "HTTP://A.test:80/x/?utm_source=y"])) == 4


PIECES = [*"()[]<>/.:@#?=%，。（中文 \n'*a1\ud800", "https://", "http://a.test", "](", "[::1]", "℀"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_every_url_found_is_usable_and_lies_in_the_text(text):
    at = 0
    for start, end, url in urls.find(text):
        assert at <= start < end <= len(text)
        assert urls.host(url) and urls.site(url)
        assert urls.extract(f"<{url}>") == [url]
        at = end


@given(st.from_regex(r"https://[a-z]{1,8}\.test(/[a-zA-Z0-9_%-]{1,8}){1,3}[a-z]", fullmatch=True), st.integers(0, 4))
def test_a_url_survives_any_frame(url, frame):
    assert urls.extract(["见{}，其", "见{}其中", "（{}）", "[a]({})。", "({})."][frame].format(url)) == [url]
