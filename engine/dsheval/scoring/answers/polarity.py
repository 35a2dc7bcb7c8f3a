"""Yes and no."""

import re

from dsheval.scoring.answers.abstention import admissions
from dsheval.scoring.answers.lexicon import AUXILIARIES, PRONOUNS
from dsheval.scoring.answers.reading import CLAUSE_BREAK, Reading, Span, keys_of
from dsheval.scoring.answers.stance import NEGATOR

_SURELY = r"(?:(?:most|very|almost) )?(?:likely|probably|presumably|definitely|certainly|absolutely|of course)"
_END = r"(?= ?[,.;:!()\n-]|$| (?:because|since|as|but|or|and)\b)"
_KEY = re.compile(rf"(?:{_SURELY} )?(yes|no){_END}|(是|是的|对|会)$|(否|不是|不|不会)$")
_YES = re.compile(
    r"\b(?:yes|yeah|yep|yup)\b"
    rf"|^(?:{_SURELY}|sure(?: is| does| did)?|correct|indeed|true"
    rf"|i (?:think|believe) so|that is (?:right|correct)){_END}"
    rf"|^(?:应该|当然|肯定|很可能)?(?:是|对|会|有|能|可以|没错|当然|嗯)[的啊呀]?{_END}"
    rf"|^会(?![不议])\w{{1,2}}{_END}"
)
_NO = re.compile(
    rf"\b(?:no|nope|nah)(?:{_END}|(?= (?:he|she|it|they|you)\b))"
    rf"|^(?:(?:{_SURELY}|unfortunately|sadly|(?:i )?afraid|apparently) not"
    rf"|not (?:likely|really|at all|any ?more|yet)|no longer|unlikely|never|false|i do not think so){_END}"
    rf"|^(?:应该|当然|肯定|可能|还|并|目前还?)?(?:不[是会对能行]?|没有?|否)的?{_END}"
    rf"|^(?:不会|没有)(?!问题|错)\w{{1,2}}{_END}|\b(?:maybe|perhaps|possibly|or) not(?= ?[.!]|$)"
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
        if not NEGATOR.search(_lead(reply, match.start())) and not reply.line.startswith(" ?", match.end())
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
    keys, asked = keys_of(tokens) - set("不没有了的"), question.keys - set("吗是否呢")
    telling = [token.key for token in question.tokens if token.telling]
    if len(telling) > 1 and telling == [token.key for token in tokens if token.telling][: len(telling)]:
        return {NEGATOR.search(clause) is None}
    elliptic = len(tokens) > 1 and tokens[-1].word in AUXILIARIES
    # In `it has not been paid` a pronoun stands for the subject, and Chinese leaves the subject out.
    if keys and tokens[0].kind == "han":
        elliptic = len(tokens) <= 5 and not keys & set(telling[:1])
    elif keys and tokens[0].word in PRONOUNS - {"i"}:
        elliptic |= [tokens[-1].key] == telling[-1:]
    if keys - set("他她") <= asked and (elliptic or len(keys) >= max(2, len(asked) - 2)):
        return {NEGATOR.search(clause) is None}
    return set()
