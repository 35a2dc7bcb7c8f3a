from support.runs import GO, chat_spec, echo, number_asked, until, verdicts


def test_a_resume_that_is_killed_at_once_loses_nothing(cli, model_server, tmp_path):
    asked = []

    def brain(conversation):
        asked.append(number_asked(conversation))
        if len(asked) in (7, 8):
            server.closing.wait()
        return echo(conversation)

    server = model_server(brain)
    spec = chat_spec(tmp_path, server.url, 10)
    for calls in (7, 8):
        process = cli.start("apply", spec, "--yes", "--jobs", "1", env=GO)
        until(lambda: len(asked) == calls)  # noqa: B023
        process.kill()
        process.communicate()
    cli("apply", spec, "--yes", env=GO)
    assert sorted(asked) == [0, 1, 2, 3, 4, 5, 6, 6, 6, 7, 8, 9]
    assert list(verdicts(cli, spec).values()) == ["pass"] * 10
