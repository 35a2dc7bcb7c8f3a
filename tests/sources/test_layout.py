import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.sources.failures import Uninstallable
from dsheval.sources.layout import lay_out

IDS = [f"{name}@{major}.0.0" for name in ("a", "b", "@s/c", "d") for major in (1, 2)]
NEEDS = st.lists(st.sampled_from(IDS), max_size=3).map(lambda ids: dict(id.rsplit("@", 1) for id in ids))


def lock_of(tops, graph, key="dependencies", **fields):
    return {
        "importers": {".": {key: {name: {"version": version} for name, version in tops.items()}}},
        "packages": {id: {"resolution": {"integrity": "sha512-x"}, **fields} for id in graph},
        "snapshots": {id: {"dependencies": needs} for id, needs in graph.items()},
    }


@given(NEEDS, st.fixed_dictionaries(dict.fromkeys(IDS, NEEDS)))
def test_node_finds_the_locked_version_from_every_folder(tops, graph):
    try:
        nodes = lay_out(lock_of(tops, graph), {})
    except Uninstallable as error:  # Two versions that need each other in a ring cannot be laid out without links.
        assert "too deep" in str(error)
        return
    placed = {tuple(place.split("/node_modules/")): id for id, node in nodes.items() for place in node.places}
    for folder, needs in [((), tops), *((folder, graph[id]) for folder, id in placed.items())]:
        for name, version in needs.items():
            upwards = ((*folder[:depth], name) for depth in range(len(folder), -1, -1))
            assert next(placed[place] for place in upwards if place in placed) == f"{name}@{version}"


@pytest.mark.parametrize(
    ("system", "kept"),
    [
        ({"os": ["darwin"]}, False),
        ({"os": ["!linux"]}, False),
        ({"libc": ["musl"]}, False),
        ({"os": ["!win32"], "cpu": ["x64", "arm64"]}, True),
    ],
)
def test_optional_packages_follow_the_sandboxs_platform(system, kept):
    assert bool(lay_out(lock_of({"a": "1.0.0"}, {"a@1.0.0": {}}, "optionalDependencies", **system), {})) == kept


@pytest.mark.parametrize("version", ["link:../x", "file:../x", "https://site.example/a.tgz"])
def test_only_registry_packages_are_locked(version):
    with pytest.raises(Uninstallable, match="not from a registry"):
        lay_out(lock_of({"a": version}, {f"a@{version}": {}}), {})
