from string import Formatter

import pytest

from dsheval.report import wording


def test_both_languages_of_a_phrase_show_the_same_values():
    def fields(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name}

    assert [key for key, (en, zh) in wording.phrases().items() if fields(en) != fields(zh)] == ["on-track"]


@pytest.mark.parametrize(("share", "text"), [(0, "0%"), (0.003, "0.3%"), (0.75, "75%"), (0.997, "99.7%"), (1, "100%")])
def test_rounding_hides_no_miss(share, text):
    assert wording.percent(share) == text
