import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.cli.init import STARTERS
from dsheval.errors import BadInput
from dsheval.spec.load import load
from dsheval.spec.yaml import YamlError, read_foreign, read_foreign_all, read_specs

STARTER = (STARTERS / "memory.yaml").read_text()
text = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufffd"), max_size=8)
trees = st.recursive(text, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3))
PIECES = [*"[]{}:,-?#&*!|>'\"%@\t\n \\", ": ", "- ", "\n  ", "\n---\n", "kind: ", "记", "\u2028", "\x85", "tasks: "]


def plain(node):
    if isinstance(node.value, dict):
        return {key: plain(child) for key, child in node.value.items()}
    return [plain(item) for item in node.value] if isinstance(node.value, list) else node.value


@given(trees)
def test_json_is_read_as_it_was_written(tree):
    (node,) = read_specs(json.dumps(tree), Path("x"), [])
    assert plain(node) == tree


@given(st.lists(st.sampled_from(["# 注释\n", "\n", "k{}: 记忆 # c\n", "k{}: |\n  a\n\n  # b\n", "k{}: 'a\n  b'\n"])))
def test_a_place_is_right_after_any_text(parts):
    before = "".join(part.format(number) for number, part in enumerate(parts))
    (node,) = read_specs(before + "名: [😀, here]", Path("x"), [])
    place = node.at("名", 1).place
    assert (place.line, place.column) == (before.count("\n") + 1, 8)


@given(st.lists(st.tuples(st.integers(0, len(STARTER)), st.integers(0, 9), st.sampled_from(PIECES)), max_size=3))
def test_a_damaged_spec_loads_or_is_refused_at_a_line(tmp_path_factory, edits):
    damaged, file = STARTER, tmp_path_factory.getbasetemp() / "damaged.yaml"
    for start, length, piece in edits:
        damaged = damaged[:start] + piece + damaged[start + length :]
    file.write_bytes(damaged.encode())
    try:
        assert load(file).documents
    except BadInput as error:
        assert error.problems
        assert all(1 <= problem.place.line <= damaged.count("\n") + 1 for problem in error.problems)


def test_foreign_yaml_is_typed_and_no_tag_is_evaluated():
    document = (
        "a: [true, ~, 2, 1.5, '3', 1.2.3, no]\n4: !!js process.exit()\nb: &x {c: !!python/name:os.system ''}\nd: *x"
    )
    inner = {"c": "!!python/name:os.system "}
    assert read_foreign(document) == {
        "a": [True, None, 2, 1.5, "3", "1.2.3", "no"],
        "4": "!!js process.exit()",
        "b": inner,
        "d": inner,
    }
    assert (read_foreign(""), read_foreign_all("a\n---\nb")) == (None, ["a", "b"])


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(12))


@pytest.mark.parametrize("document", [BOMB, "[" * 200, "&a [*a]", "a: 1\na: 2", "[a]: b", "a: 'b"], ids=range(6))
def test_bad_foreign_yaml_is_refused(document):
    with pytest.raises(YamlError):
        read_foreign(document)


@pytest.mark.parametrize(
    "document",
    ['a: "\\U10F00600"', 'a: "\\UFFFFFFFF"', f"%YAML 1.{'3' * 5000}\n---\na: b", "a: b\r\r\r\r  c: d"],
    ids=range(4),
)
def test_what_fuzzing_found(document):
    with pytest.raises(YamlError):
        read_foreign(document)
    with pytest.raises(BadInput):
        read_specs(document, Path("x"), [])


@given(st.lists(st.sampled_from([*PIECES, "a", "1"]), max_size=12).map("".join))
def test_foreign_yaml_gives_json_or_its_own_error(document):
    with suppress(YamlError):
        values = read_foreign_all(document)
        assert json.loads(json.dumps(values)) == values
