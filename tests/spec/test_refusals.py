"""Each spec here holds one mistake, marked with «."""

import pytest

from dsheval.spec.load import load

ASK = "{ask: Who is it, expect: {answers: [Ann]}}"
COMMIT = "0123456789abcdef0123456789abcdef01234567"
MODEL = "kind: Model\nname: m\nmodel: x\n"
LOCAL = MODEL + "baseUrl: http://127.0.0.1:1/v1\napiKeyEnv: LOCAL_KEY\n---\n"
PLUGIN = "kind: Plugin\nname: p\nsource: {npm: p@1.0.0}\n"
PATCH = "kind: Patch\nname: q\n"


def benchmark(protocol="memory"):
    return f"kind: Benchmark\nname: b\nprotocol: {protocol}\ntasks:\n"


def steps(*lines, protocol="memory"):
    return benchmark(protocol) + "  - id: t\n    steps:\n" + "".join(f"      - {line}\n" for line in lines)


def expect(line):
    return steps(f"ask: Who?\n        expect:\n          {line}")


def run(lines, protocol="memory"):
    return steps(ASK, protocol=protocol) + f"---\nkind: Run\nname: r\nbenchmark: b\n{lines}\n"


def source(line):
    return f"kind: Plugin\nname: p\nsource:\n  {line}\n"


KEYS = [
    (run("«repeets: 2"), "did you mean `repeats`?"),
    (run("«settle_seconds: 2"), "did you mean `settleSeconds`?"),
    (run("«Repeats: 2"), "did you mean `repeats`?"),
    (run("«colour: red"), "use one of: "),
    (run("repeats: 2\nseed: 1\n«repeats: 3"), "on lines 12 and 14"),
    (run("«tokens: 5"), "belongs under `budget`"),
    (steps("ask: Who?\n        «asserts: {answers: [Ann]}"), "did you mean `expect`?"),
    (expect("«answer: Ann"), "did you mean `answers`?"),
    (steps("{say: Hello, «Ann}", ASK), "text that holds a comma"),
    ("kind: «Benchmrk\nname: b\n", "did you mean `Benchmark`?"),
    ("«Kind: Run\nname: b\n", "did you mean `kind`?"),
    ("«name: b\n", "`kind:`"),
    ("«- kind: Run\n", "keys and values"),
    ("«kind: Host\nname: h\n", "`version` is missing"),
    ("kind: Host\nname: «my host\nversion: 0.1.5\n", "cannot be a name"),
    (PLUGIN + "---\n" + PLUGIN.replace("name: p", "name: «p"), "already on line 2"),
    (run("repeats: «0"), "greater than or equal to 1"),
    (run("settleSeconds: «nan"), "finite"),
    (run("budget: «5000"), "keys from: tokens"),
    (run("plugins: «a, b"), "[a, b]"),
    ("# one\n# two\n# 三\n" + run("description: |\n  记忆测试\n\n  # text\nrepeats: «many"), "whole number"),
    (run("description: 记忆\nbudget: {tokens: «多}"), "whole number"),
    (steps("{say: 我们周四发布😀, «colour: x}", ASK), "unknown key `colour`"),
]
SYNTAX = [
    (run("description: «&a text"), "write the value out"),
    (run("description: «*a"), "write the value out"),
    (run("description: «**bold**"), "in quotes"),
    (run("repeats: «!!int 2"), "remove the tag"),
    (run("budget:\n«\ttokens: 2"), "use spaces"),
    (run("repeats:«\t2"), "use spaces"),
    (steps("say: Note«: we deploy", ASK), "must be in quotes"),
    (steps('say: "Hamlet" «is a play', ASK), "whole value in single quotes"),
    (steps("say: «'open", ASK), "never closed"),
    (steps('say: "C:\\«dir"', ASK), "single quotes"),
    (steps('say: «"\\ud800"', ASK), "no character"),
    (source("npm: «@scope/name@1.0.0"), "must be in quotes"),
    (run("plugins: «[a, b\nrepeats: 2"), "[ is not closed"),
    (run("«repeats:2\nseed: 1"), "plain space"),
    (run("«repeats：2\nseed: 1"), "full-width"),
    ("«kind:\xa0Run\nname: r\n", "no-break"),
    (run("budget:\n«\u3000tokens: 2"), "plain spaces"),
    (run("budget:\n    tokens: 2\n  «seed: 1"), "line up"),
    (run("description: a«\x1b[0m"), "U+001B"),
    ("«```yaml\nkind: Run\n```\n", "code fence"),
    (steps("say: «Our channel is #general", ASK), "starts a comment"),
    (expect("answers: [«1,200]"), "two items"),
    (expect("answers: [«March 5, 2024]"), "two items"),
    (expect("answers: [«周四，星期四]"), "does not separate"),
]
TASKS = [
    ("«kind: Benchmark\nname: b\nprotocol: memory\n", "no tasks"),
    (steps("say: Hello").replace("id: t", "id: «t"), "asks nothing"),
    (steps("ask: «Who?"), "no check"),
    (steps("ask: «Who?\n        expect:"), "no check"),
    (steps("{ask: «Who, expect: {answers: [], abstain: false}}"), "no check"),
    (expect('answers: [Ann, «""]'), "empty"),
    (expect("answers: «' '"), "empty"),
    (expect("regex: «'(a'"), "no regular expression"),
    (expect('regex: «"\\bAnn\\b"'), "single quotes"),
    (steps("«{say: a, barrier: restart}", ASK), "exactly one"),
    (steps("{say: a, expect: «{answers: b}}", ASK), "belongs to an `ask`"),
    (steps(ASK) + f"  - {{id: «t, steps: [{ASK}]}}\n", "already used on line 5"),
    (steps("say: a", "«restart", ASK), "write `barrier: restart`"),
    (steps("ask: Who?", "«expect: {answers: Ann}"), "put no `- ` before"),
    (steps(ASK) + "    «say: Hello\n", "belongs under `steps`"),
    (benchmark().rstrip() + " «questions.csv", "`tasksFrom`"),
    (steps("barrier: «restart", ASK), "first step"),
    (steps(ASK, "barrier: «restart"), "last step"),
    (steps("say: a", "barrier: «new_session", ASK), "did you mean `new-session`?"),
    (steps("say: a", "barrier: «restart", ASK, protocol="chat"), "no barriers"),
    (steps("{say: a, interruptAfter: «1}", ASK), "next step must be"),
    (steps("say: a", "{say: b, resume: «true}", ASK), "follows a barrier"),
    (steps(ASK) + "limits: {searches: «3}\n", "belongs to the search and research"),
    (expect("sources: «2"), "belongs to the search and research"),
    (steps(ASK, protocol="chat") + "    facts: «{a: code}\n", "belongs to the memory"),
    ("kind: Benchmark\nname: b\nprotocol: chat\ntasksFrom: «gone.csv\n", "does not exist"),
]
PLUGINS = [
    *((source(f"npm: «{text}"), "not pinned") for text in ("p", "p@latest", "p@1", "p@1.2.x", "'@s/p'", "p@>=1.0.0")),
    (source("npm: «p@^1.2.3"), "as in p@1.2.3"),
    (source("npm: «--registry=x"), "name@1.2.3"),
    *((source(f"github: «o/r{ref}"), "whole commit id") for ref in ("", "@main", "@" + COMMIT[:7])),
    (source(f"github: «https://github.com/o/r@{COMMIT}"), "owner/name"),
    (source("url: «https://example.com/p.tgz"), "add `sha256:`"),
    (source("url: https://example.com/p.tgz\n  sha256: «abc"), "64 hex digits"),
    (source("npm: p@1.0.0\n  integrity: «sha1-abc"), "base64"),
    (source("npm: p@1.0.0\n  folder: «../x"), "inside the archive"),
    (source("path: .\n  npm: «p@1.0.0"), "exactly one"),
    (source("path: «./gone"), "does not exist"),
    ("kind: Plugin\nname: p\nsource: «./p\n", "keys from: path, npm"),
    *((PLUGIN.replace("name: p", f"name: «{name}"), "names of the controls") for name in ("C0", "c1", "ceiling")),
    *((PLUGIN + f"network: [«'{host}']\n", "no host name") for host in ("*", "*.com", "a b", "a.com/x", "a.com:0")),
    (PLUGIN + "network: «https://api.example.com/v1\n", "write only `api.example.com`"),
    *(
        (PLUGIN + f"env:\n  «{name}: x\n", "reserved")
        for name in ("PATH", "HOME", "DSH_HOME", "NODE_OPTIONS", "LD_PRELOAD", "https_proxy", "DSH_TELEMETRY_DISABLED")
    ),
    (PLUGIN + "requiredEnv: [«DEEPSEEK_API_KEY]\n", "reserved"),
    (PLUGIN + "remoteState: {namespaceEnv: «HOME}\n", "reserved"),
    (LOCAL + PLUGIN + "requiredEnv: [OTHER, «LOCAL_KEY]\n", "key of the Model `m`"),
    (PLUGIN + "env: {A: «b}\nrequiredEnv: A\n", "keep one"),
    (PLUGIN + "packages: [«other::python]\n", "conda-forge alone"),
    (PLUGIN + "allowScripts: [«'*']\n", "name each package"),
    (PLUGIN + "allowScripts: a\nskipScripts: «a\n", "keep one"),
    (PLUGIN + "patches: [«nothing-like-it]\n", "unknown Patch"),
    *(
        (PLUGIN + f"reference:\n  save:\n    tool: t\n    args: «{args}\n", "JSON object")
        for args in ("'[1]'", "'{a: 1}'", "{a: b}", "'{\"a\": NaN}'")
    ),
    (PATCH + "rows:\n  «- id: a\n", "rows: |"),
    (PATCH + "rows: |\n«  id: a\n", "one YAML list"),
    (PATCH + "rows: |\n«  - disabled: true\n", "row 1 needs `id"),
    (PATCH + "rows: |\n«  - {id: a, disable: true}\n", "did you mean `disabled`?"),
    (PATCH + "rows: |\n«  - insert: a\n", "list of rows"),
    (PATCH + "rows: |\n  - id: a\n  - id: b\n«    config: [\n", "not closed"),
    *((f"kind: Host\nname: h\nversion: «'{text}'\n", "not pinned") for text in ("latest", ">=0.1.5", "0.2.*")),
]
MODELS = [
    *((MODEL + f"baseUrl: «{url}\n", "http(s)") for url in ("localhost:8080", "ftp://a", "http://", "http://a:x")),
    (MODEL + "baseUrl: «https://me:secret@example.com\n", "user name or password"),
    (MODEL + "baseUrl: «https://example.com/v1?key=secret\n", "no ? or #"),
    (MODEL + "baseUrl: «https://example.com/v1/chat/completions\n", "remove /chat/completions"),
    (MODEL + "baseUrl: https://example.com\napiKeyEnv: «sk-secret\n", "never its value"),
    (MODEL.replace("name: m", "name: «reference") + "baseUrl: https://example.com\n", "built-in"),
]
RUNS = [
    (run("plugins: [«dsh-mnemom]"), "did you mean `dsh-mnemon`?"),
    (run("model: «refrence"), "did you mean `reference`?"),
    (run("host: «dsh-0.1.6"), "did you mean `dsh-0.1.5`?"),
    (run("plugins: [dsh-mnemon, «dsh-mnemon]"), "twice"),
    (run("plugins: [«{name: p, npm: p@1.0.0}]"), "document of its own"),
    (run("include: «Spec.yml"), "did you mean `spec.yaml`?"),
    (run("«----") + PLUGIN, "three hyphens"),
    (LOCAL + "kind: Watch\nname: w\nmodels: m\nbenchmark: «first-facts\nbudget: {tokens: 9}", "`protocol: chat`"),
    (run("tasks: [«tt]"), "unknown task `tt`"),
    (run("tasks: «[]"), "selects no task"),
    (run("tracks: [«default]"), "no default track"),
    (run("controls: [«closed-book]"), "control of the search protocol"),
    (run("plugins: «[dsh-mnemon]", "chat"), "bare model call"),
    (run("lane: «best-configured"), "belongs to the search and research"),
    (LOCAL + run("model: «m"), "needs a budget"),
    (run("judge: «reference"), "cannot judge"),
    (PLUGIN + "---\n" + run("plugins: [«p]\ntracks: [passive, guided]"), "which tool of `p` saves"),
    (PLUGIN + "tracks: guided\n---\n" + run("plugins: [«p]"), "which tool of `p` saves"),
    (PLUGIN + "requiredEnv: [«DSHEVAL_KIT]\n", "reserved"),
    (PLUGIN + "tracks: guided\n---\n" + run("plugins: [«p]\ntracks: passive"), "runs only on the tracks guided"),
    (run("gates: [{condition: «nobody, minAccuracy: 0.5}]"), "unknown condition"),
    (run("tracks: passive\ngates: [{track: «guided, minAccuracy: 0.5}]"), "is not run"),
    (run("include: [«gone.yaml]\nplugins: [from-there]"), "does not exist"),
]
CASES = [*KEYS, *SYNTAX, *TASKS, *PLUGINS, *MODELS, *RUNS]


@pytest.mark.parametrize(("text", "words"), CASES, ids=[words for _, words in CASES])
def test_one_mistake_gives_one_error_at_its_place(refused, text, words):
    refused(text, words)


@pytest.mark.parametrize(
    ("text", "tracks", "warning"),
    [
        (run("tracks: [guided]\nplugins: [C0]", "chat"), {"C0": ("default",)}, "one track"),
        (LOCAL + run("judge: m\ntracks: passive"), {"C0": ("passive",)}, "nothing limits the judge"),
        (
            PLUGIN + "requiredEnv: [DSHEVAL_MY_TOKEN]\n---\n" + run("plugins: [p, dsh-mnemon]"),
            {"C0": ("passive", "guided"), "p": ("passive",), "dsh-mnemon": ("passive", "guided")},
            "`p` takes only the passive track",
        ),
    ],
)
def test_a_run_that_can_be_played_is_only_warned_of(write, text, tracks, warning):
    project = load(write(text))
    assert {condition.name: condition.tracks for condition in project.setup().conditions} == tracks
    assert [warning in problem.message for problem in project.warnings] == [True]


@pytest.mark.parametrize("line", ["baseUrl: https://me:secret@a.com", "apiKey: sk-secret", "baseUrl: a.com?k=secret"])
def test_a_pasted_key_is_not_repeated(write, problems, line):
    assert "secret" not in str(problems(write(MODEL + line)))


def test_all_errors_come_at_once_in_the_order_of_the_file(write, problems):
    file = write("""\
        kind: Benchmark
        name: b
        protocol: memory
        tasks:
          - {id: a, steps: [{ask: Who, expect: {answers: ""}}]}
          - {id: b, steps: [{ask: Who}]}
          - {id: b, steps: [{ask: Who, expect: {anwsers: Ann}}]}
        ---
        kind: Plugin
        name: p
        source: {npm: p@latest}
        ---
        kind: Run
        name: r
        benchmark: b
        repeats: many
        plugins: [p, nobody]
        seed: 1
        seed: 2
        """)
    assert [problem.place.line for problem in problems(file)] == [5, 6, 7, 7, 11, 16, 17, 19]


def test_a_missing_document_separator_is_named(write, problems):
    assert any("`---`" in problem.message for problem in problems(write(PLUGIN + PATCH)))
