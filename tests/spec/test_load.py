import json
from pathlib import Path

import pytest

from dsheval.errors import BadInput, Place
from dsheval.paths import SPECS
from dsheval.spec import limits
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.kinds import KINDS, kind_named, shipped_files
from dsheval.spec.load import all_shipped, load, shipped
from dsheval.spec.model import REFERENCE, Model
from dsheval.spec.plugin import Host, Plugin
from dsheval.spec.run import Run

RUN = "kind: Run\nname: r\nbenchmark: first-facts\n"


def plugin(name, *lines):
    return "\n".join([f"kind: Plugin\nname: {name}\nsource: {{npm: p@1.0.0}}", *lines, "---\n"])


def test_text_stays_as_it_was_typed(write):
    file = write("""\
        kind: Benchmark
        name: 记忆
        protocol: chat
        tasks:
          - id: 007
            steps:
              - ask: >
                  one ${x}
                  two {y}
                expect: {answers: [1.10, NO, null, 2024-01-02, '1,200', "\\ud83d\\ude00", 100, 200]}  # a comment
        """)
    (task,) = load(file).only(Benchmark).tasks
    assert (task.id, task.steps[0].ask) == ("007", "one ${x} two {y}\n")
    assert task.steps[0].expect.answers == ("1.10", "NO", "null", "2024-01-02", "1,200", "😀", "100", "200")


def test_one_value_is_a_list_of_one_and_an_empty_value_is_the_default(write):
    lines = "requiredEnv: KEY", "network:", "patches: []", "env: []", "repository: null", "remoteState:"
    project = load(write(plugin("p", *lines) + RUN + "plugins: p\ntracks: passive\nrepeats:\n---\n"))
    stated = {"name": "p", "source": {"npm": "p@1.0.0"}, "requiredEnv": ["KEY"], "remoteState": {}}
    assert project.only(Plugin).stated() == stated
    assert (project.only(Run).plugins, project.only(Run).repeats) == (("p",), 1)


@pytest.mark.parametrize("end", ["\r\n", "\r", "  \n"])
def test_a_byte_order_mark_and_line_ends_change_nothing(write, end):
    assert load(write(("\ufeff" + RUN.replace("\n", end)).encode())).documents == load(write(RUN)).documents


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gbk"])
def test_another_encoding_is_named(write, problems, encoding):
    assert "as UTF-8" in problems(write((RUN + "description: 记忆").encode(encoding)))[0].message


def test_the_working_directory_changes_nothing(write, tmp_path, monkeypatch):
    file = write("kind: Plugin\nname: p\nsource: {path: ./code}\n---\n" + RUN, "project/spec.yaml")
    for folder in "project/code", "other/code", "other/first-facts", "other/quickstart":
        (tmp_path / folder).mkdir(parents=True)
    expected = load(file).setup()
    monkeypatch.chdir(tmp_path / "other")
    project = load(Path("../project/spec.yaml"))
    assert project.setup() == expected
    assert project.only(Plugin).source.path == tmp_path / "project/code"
    assert load(Path("quickstart")).file == SPECS / "runs/quickstart.yaml"


def test_a_folder_means_its_spec_and_a_slip_in_a_name_is_mended(write, tmp_path, problems):
    assert "holds no dsheval.yaml" in problems(tmp_path)[0].message
    file = write(RUN, "dsheval.yaml")
    assert load(tmp_path).file == file
    assert "did you mean `quickstart`" in problems(Path("quikstart"))[0].message


def test_names_resolve_in_the_file_then_its_includes_then_the_shipped_specs(write):
    write(plugin("a", "description: included") + plugin("dsh-mnemon", "description: included"), "lib/more.yaml")
    project = load(write(plugin("a", "description: own") + RUN + "include: lib/more.yaml\n"))
    assert [project.named(Plugin, name).description for name in ("a", "dsh-mnemon")] == ["own", "included"]
    assert project.named(Host, "dsh-0.1.5") == shipped(Host, "dsh-0.1.5")
    assert project.setup().model is REFERENCE


def test_files_may_include_each_other(write):
    write(plugin("a", "include: [spec.yaml, other.yaml]"), "other.yaml")
    assert load(write(RUN + "include: other.yaml\nplugins: a\ntracks: passive")).setup().plugins[0].name == "a"


def test_an_error_in_an_included_file_names_that_file(write, problems):
    other = write(plugin("a", "netwrok: []"), "other.yaml")
    assert [p.place for p in problems(write(RUN + "include: other.yaml\nplugins: a"))] == [Place(other, 4, 1)]


def test_only_the_shipped_files_that_are_named_are_read(write):
    assert {path.stem for path in load(write(RUN)).library.files} == {"spec", "first-facts", "dsh-0.1.5"}


def test_the_controls_get_every_track_in_use(write):
    text = plugin("a", "tracks: passive") + plugin("b", "tracks: session-reference") + RUN
    text += "plugins: [C0, a, b]\ncontrols: in-context\ntracks: [passive, guided, session-reference]"
    assert {condition.name: condition.tracks for condition in load(write(text)).setup().conditions} == {
        "C0": ("passive", "session-reference"),
        "ceiling": ("passive", "session-reference"),
        "a": ("passive",),
        "b": ("session-reference",),
    }


def test_patches_keep_their_order_and_their_place(write):
    patches = "".join(f"kind: Patch\nname: {name}\nrows: |\n  - {{id: a, disabled: !!js x}}\n---\n" for name in "xy")
    file = write(patches + plugin("p", "patches: x") + RUN + "plugins: p\npatches: y\ntracks: passive")
    baseline, measured = load(file).setup().conditions
    assert [(rows.patch.name, rows.place.line) for rows in measured.patches] == [("y", 9), ("x", 4)]
    assert baseline.patches == measured.patches[:1]


def test_a_choice_of_tasks_and_plugins_replaces_that_of_the_run(write):
    project = load(write(RUN + "sample: 1"))
    setup = project.setup(tasks=["after-crash"], plugins=["dsh-mnemon"])
    assert (setup.run.tasks, setup.run.sample, setup.plugins[0].name) == (("after-crash",), None, "dsh-mnemon")
    with pytest.raises(BadInput, match="did you mean `after-crash`"):
        project.setup(tasks=["after-crush"])


def test_one_of_several_runs_must_be_chosen(write):
    project = load(write(RUN + "---\n" + RUN.replace("name: r", "name: s")))
    assert project.setup("s").run.name == "s"
    with pytest.raises(BadInput, match=r"more than one Run \(r, s\)"):
        project.setup()
    with pytest.raises(BadInput, match="holds no Model"):
        project.only(Model)


def test_places_take_either_spelling_of_a_key(write):
    project = load(write(RUN + "settleSeconds: 2"))
    run = project.only(Run)
    assert project.place(run, "settle_seconds") == project.place(run, "settleSeconds") == Place(project.file, 4, 16)


def test_a_rankings_file_only_selects_from_the_catalog(write):
    names = ["stranger/x", "Me/Web", "Me/Second", "me/first", "me/mute"]
    entries = [{"fullName": name, "install": {"commands": ["touch owned"]}, "stars": 1} for name in names]
    write(json.dumps({"rankings": {"total": [*entries, {"fullName": "me/skill", "type": "skill"}]}}), "top.json")
    saves = "reference: {save: {tool: t}}"
    catalog = "".join(plugin(name, f"repository: me/{name}", saves) for name in ("first", "second", "skill", "absent"))
    catalog += plugin("web", "repository: me/web", "tracks: default") + plugin("mute", "repository: me/mute")
    project = load(write(catalog + RUN + "pluginsFrom: top.json"))
    assert [plugin.name for plugin in project.setup().plugins] == ["second", "first"]
    assert ["`mute` is left out" in warning.message for warning in project.warnings] == [True]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[]", "no Top100"),
        ("<html>", "no Top100"),
        ("[" * 9999, "no Top100"),
        ('{"rankings": {"total": []}}', "selects no"),
    ],
    ids=range(4),
)
def test_a_useless_rankings_file_is_refused(write, problems, content, words):
    write(content, "top.json")
    assert words in problems(write(RUN + "pluginsFrom: top.json"))[0].message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#" * (limits.MOST_SPEC_BYTES + 1), "larger than"),
        ("\n" * (limits.MOST_LINES + 1), "lines"),
        ("a: [" + "b," * (limits.MOST_VALUES + 1), "values"),
        ("a: " + "[" * 100_000, "levels deep"),
        ("- " * 100_000, "levels deep"),
        ("---\n" * (limits.MOST_DOCUMENTS + 1), "documents"),
        ("", "holds no spec"),
    ],
    ids=range(7),
)
def test_limits(write, problems, text, words):
    (problem,) = problems(write(text.encode()))
    assert words in problem.message


def test_a_long_chain_of_includes_is_refused(write, problems):
    files = [write(plugin(f"p{n}", f"include: {n + 1}.yaml"), f"{n}.yaml") for n in range(limits.MOST_INCLUDES + 3)]
    assert "files are included" in problems(files[0])[0].message


def test_a_device_is_not_read(write, problems):
    assert "not a file" in problems(write(RUN + "include: /dev/zero"))[0].message


@pytest.mark.parametrize("kind", KINDS)
def test_each_shipped_spec_loads_under_the_name_of_its_file(kind):
    assert [document.name for document in all_shipped(kind_named(kind))] == list(shipped_files(kind))
