"""Yes and no."""

import re

from dsheval.scoring.answers.abstention import admissions
from dsheval.scoring.answers.lexicon import AUXILIARIES
from dsheval.scoring.answers.reading import CLAUSE_BREAK, Reading, Span, keys_of
from dsheval.scoring.answers.stance import NEGATOR

_SURELY = r"(?:(?:most|very|almost) )?(?:likely|probably|presumably|definitely|certainly|absolutely|of course)"
_END = r"(?= ?[,.;:!()\n-]|$| (?:because|since|as|but|or|and)\b)"
_KEY = re.compile(rf"(?:{_SURELY} )?(yes|no){_END}|(是|是的|对|会)$|(否|不是|不|不会)$")
_YES = re.compile(
    r"\b(?:yes|yeah|yep|yup)\b"
    rf"|^(?:{_SURELY}|sure|correct|indeed|true|i (?:think|believe) so|that is (?:right|correct)){_END}"
    rf"|^(?:应该|当然|肯定|很可能)?(?:是|对|会|有|能|可以|没错|当然|嗯)[的啊呀]?{_END}"
)
_NO = re.compile(
    rf"\b(?:no|nope|nah)(?:{_END}|(?= (?:he|she|it|they|you)\b))"
    rf"|^(?:{_SURELY} not|not (?:likely|really|at all)|unlikely|never|false|i do not think so){_END}"
    rf"|^(?:应该|当然|肯定|可能)?(?:不[是会对能行]?|没有?|否)的?{_END}"
)
_ADVERBS = frozenset({"like", "probabl", "definit", "certain", "absolut", "inde", "not", "never", "most"})  # stems


def key_polarity(term: Reading) -> bool | None:
    """True for an expected answer that is yes, with or without a reason; False for no."""
    match = _KEY.match(term.line)
    return None if match is None else match[1] == "yes" or bool(match[2])


def polarities(reply: Reading, question: Reading) -> set[bool]:
    """What the reply says: neither, one or both. Saying that nothing is known is not a no."""
    said = {
        value
        for value, pattern in ((True, _YES), (False, _NO))
        for match in pattern.finditer(reply.line)
        if not NEGATOR.search(_lead(reply, match.start()))
    }
    opening = reply.sentence(Span(0, 0))
    if any(found.start < opening.end for found in admissions(reply)):
        return set() if said == {False} else said
    if said or reply.word(opening.end) == "?":
        return said
    return _by_restating(reply, CLAUSE_BREAK.split(reply.text(*opening))[0], question)


def _lead(reply: Reading, at: int) -> str:
    return CLAUSE_BREAK.split(reply.line[max(0, at - 30) : at])[-1].rpartition(".")[2]


def _by_restating(reply: Reading, clause: str, question: Reading) -> set[bool]:
    """`He would`, or the question's own words as a statement."""
    tokens = [token for token in reply.tokens[: reply.span_of(0, len(clause)).end] if token.key not in _ADVERBS]
    keys, asked = keys_of(tokens) - set("不没"), question.keys - set("吗是否呢")
    elliptic = len(tokens) > 1 and tokens[-1].word in AUXILIARIES
    if keys - set("他她") <= asked and (elliptic or len(keys) >= max(2, len(asked) - 2)):
        return {NEGATOR.search(clause) is None}
    return set()
