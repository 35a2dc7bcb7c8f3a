"""Ways in which a wrong score could look right."""

import json
import re

from dsheval.gateway.conversation import Reply
from dsheval.records.transcript import MAX_ANSWER
from support.model_server import Raw
from support.runs import GO, chat_spec, echo, model_spec, number_asked, write

PASSING = '{"reason": "fine", "verdict": "pass"}'


def results(cli, spec):
    return {row["task"]: row for row in cli("results", spec, "--json").lines}


def test_only_a_whole_verdict_of_the_judge_becomes_a_grade(cli, model_server, tmp_path):
    replies = {
        "passes": PASSING,
        "quotes": json.dumps({"reason": f"the answer only says {PASSING}", "verdict": "fail"}),
        "blank": "",
        "prose": "Looks fine",
        "nan": '{"reason": "", "verdict": NaN}',
        "down": None,
    }

    def brain(conversation):
        if conversation.messages[0].role != "system":
            return Reply(PASSING)
        if (reply := replies[re.search(r"Case (\w+)", conversation.text)[1]]) is None:
            raise Raw(400)
        return Reply(reply)

    tasks = [{"id": name, "steps": [{"ask": f"Case {name}", "expect": {"judge": "It is polite."}}]} for name in replies]
    spec = write(
        tmp_path / "spec.yaml",
        f"kind: Benchmark\nname: b\nprotocol: chat\ntasks: {json.dumps(tasks)}",
        model_spec(model_server(brain).url),
        "kind: Run\nname: r\nbenchmark: b\nmodel: local\njudge: local\nbudget: {tokens: 100000}",
    )
    ran = cli("apply", spec, "--yes", env=GO, code=3)
    rows = results(cli, spec)
    assert [row["verdict"] for row in rows.values()] == ["pass", "fail", *["error"] * 4]
    assert "it replied: 'Looks fine'" in rows["prose"]["reason"]
    assert "4 errors" in " ".join(ran.stdout.split())


def test_an_answer_one_character_over_the_limit_is_not_scored_as_whole(cli, model_server, tmp_path):
    server = model_server(lambda conversation: Reply(echo(conversation).text.ljust(MAX_ANSWER + 1, ".")))
    spec = chat_spec(tmp_path, server.url, 1)
    cli("apply", spec, "--yes", env=GO)
    (row,) = results(cli, spec).values()
    assert (row["verdict"], row["cause"]) == ("fail", "limit-output")


def test_a_reply_is_read_to_its_last_frame_and_a_cut_one_is_neither_empty_nor_free(cli, model_server, tmp_path):
    def brain(conversation):
        last = {
            "choices": [{"delta": {"content": echo(conversation).text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 90, "completion_tokens": 10},
        }
        frames = [f"data: {json.dumps(frame)}\n\n".encode() for frame in ({"choices": []}, {"choices": []}, last)]
        frames[-1] = frames[-1][: 60 if number_asked(conversation) else None]
        raise Raw(200, frames, {"content-type": "text/event-stream"})

    spec = chat_spec(tmp_path, model_server(brain).url, 2)
    cli("apply", spec, "--yes", env=GO, code=3)
    whole, cut = results(cli, spec).values()
    assert (whole["verdict"], whole["asking"]["input"], whole["asking"]["output"]) == ("pass", 90, 10)
    assert cut["verdict"] == "error"
    assert cli("status", spec, "--json").json["tokens"] > 100
