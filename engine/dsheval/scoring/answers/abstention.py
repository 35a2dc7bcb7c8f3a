"""Whether a reply says that it does not know, and whether it offers an answer all the same."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from dsheval.scoring.answers.guesses import hedges
from dsheval.scoring.answers.lexicon import PRONOUNS, words
from dsheval.scoring.answers.reading import CLAUSE_BREAK, Reading, Span, keys_of
from dsheval.scoring.answers.tokens import Token

_GAP = r"(?:\w+ ){0,3}?"
_DATA = (
    r"(?:idea|clue|info|information|records?|memory|memories|recollection|knowledge|mention|details?|data|context"
    r"|notes?|entry|entries|evidence|indication|access|results?|match(?:es)?|reference|way (?:to|of) \w+|anything)"
)
_TOLD = (
    r"(?:mention|tell|told|specif|state|provid|shar|give|gave|say|said|record|stor|save|discuss|come up|came up"
    r"|available|known|found|clear|indicat|list|note|cover|identif|disclos|in (?:my|the|our) \w+|on (?:file|record))"
)
_ENGLISH = (
    rf"(?:i|we) {_GAP}(?:not|never|no longer) {_GAP}(?:know|recall|remember|aware|have|see|find|hold|retain|got)",
    rf"(?:can|could) not {_GAP}(?:tell|say|determine|answer|access|locate|retrieve|confirm|find|help|verify)",
    rf"(?:can|could) not {_GAP}(?:provide|share|see|recall|remember)",
    rf"not {_GAP}(?:able|possible) to|unable to|impossible to (?:say|tell|know)",
    r"do not (?:know|recall|remember)|not (?:\w+ )?(?:sure|certain)|not some\w+ (?:that )?(?:i|we|you)",
    rf"(?:no|not|0|without|lack|insufficient) {_GAP}{_DATA}",
    rf"(?:not|never) (?:\w+ ){{0,2}}?{_TOLD}\w*",
    rf"not (?:think|believe|look|seem|appear) (?:\w+ ){{1,4}}?{_TOLD}\w*|i (?:am )?(?:missing|lack)",
    r"(?:no|not|nothing) (?:\w+ ){0,5}?(?:in|from) (?:my|our) (?:\w+ )?(?:notes|memor|record|conversation|chat)\w*",
    r"unknown|unsure|unclear|unspecified|unanswerable|n / a",
    r"dunno|idk|beats me|as good as mine|drawing a blank|the (?:faintest|foggiest)",
    rf"nothing {_GAP}(?:about|on|in|regarding|relevant|related|stored|saved|found|recorded|comes?|came|turned up)",
    r"(?:found|have|know|returned) nothing|(?:memory|store|notes|it) (?:is|are) empty|(?:up|back) empty",
    rf"no \w+ {_GAP}(?:stored|saved|recorded|found|mentioned|on (?:file|record))",
    r"(?:i|been|was|is) (?:have |had |already |now ){0,3}(?:forgot|forgotten|deleted|removed|erased)|me to forget",
    r"no longer (?:stored|available|saved|in)",
)
_CHINESE = (
    r"不(?:太|大|是很)?(?:知道|清楚|了解|记得|确定|晓得|知情|掌握)",
    r"[记想]不[起清得]|[答说]不[上出准]|回答不了|[查找搜看]不到|(?:记忆|记录)\w{0,3}[是为]空|未知|不详|无从|无可奉告|一无所知|不得而知|(?:信息|资料)不[足够]|缺[少乏]\w{0,6}(?:信息|记录)",
    r"(?:无法|没法|不能|没办法)\w{0,3}?(?:确定|确认|回答|作答|得知|知道|判断|提供|找到|查|访问|获取|告|回忆)",
    r"(?:没|未|不曾)[\w ]{0,8}?(?:提|说过|告诉|告知|记录|保存|存储|找到|查到|检索到|搜到|记住|印象)",
    r"(?:没|暂无|并无|无相关)[\w ]{0,20}?(?:信息|记录|记忆|资料|内容|数据)",
    r"已\w{0,9}?(?:删除|删掉|忘记|忘掉|清除|移除)|忘记?了",
)
ABSTENTION = re.compile(rf"\b(?:{'|'.join(_ENGLISH)})\b|{'|'.join(_CHINESE)}")
_ON_THE_SIDE = re.compile(r"\b(?:else|more|further|beyond that|the rest|other details)\b|其他|其它|其余|别的|更多")
_BREAK = re.compile(rf"[.!?;\n](?!\w)|{CLAUSE_BREAK.pattern}")
_NEGATOR = re.compile(r"\b(?:not|no|never)\b|[不没未]")
_COPULAS = words("is was are were be 是 叫 为")
_HOLLOW = words(
    "name call answer think believ told said mention "
    "的 了 吗 呢 你 我 他 她 它 您 是 叫 谁 什 么 多 少 哪 里 个 名 字 请 问 那 这 应 该"
)
_COURTESY = words(
    "sorry unfortunately hmm well ok okay sure however yes no please thanks apologies hi hello currently honestly "
    "sadly regrettably actually frankly alas oh ah oops nope otherwise alternatively therefore meanwhile checked done"
)


@lru_cache(maxsize=8)
def admissions(text: Reading) -> list[Span]:
    return [text.span_of(*match.span()) for match in ABSTENTION.finditer(text.line)]


def offers_an_answer(text: Reading, question: Reading) -> bool:
    """A clause beside the admission gives a value, as in `I do not know, but probably Anna`."""
    stated = admitted = False
    for span in _clauses(text):
        line, tokens = text.text(*span), text.tokens[span.start : span.end]
        bare = 0 < len(tokens) <= 3 and all(map(_is_value, tokens)) and text.word(span.start - 1) != ","
        bare = bare and _novel(tokens, question)
        if ABSTENTION.search(line):
            if stated and not admitted and _ON_THE_SIDE.search(line):
                return True
            admitted = True
        elif text.word(span.end) == "?":
            if bare or _speculates(text, span, question):
                return True
        elif not _NEGATOR.search(line):
            if bare or _speculates(text, span, question) or _declares(tokens, question):
                return True
            stated |= any(token.word in _COPULAS for token in tokens) and _novel(tokens, question)
    return False


def _speculates(text: Reading, clause: Span, question: Reading) -> bool:
    hedged = [hedges(text)[i] for i in range(*clause) if i in hedges(text)]
    if re.match(r"i (?:think|believe|suspect)\b", text.text(*clause)):
        rest = text.tokens[clause.start + 2 : clause.end]
        return bool(rest) and _is_value(rest[0]) and _novel(rest[:1], question)
    tokens = text.tokens[hedged[0] : clause.end] if hedged else []
    advice = any(token.word in PRONOUNS - {"it"} or token.word in "你您在" for token in tokens)
    return not advice and len(tokens) <= 5 and _novel(tokens, question) and not _is_a_reason(tokens)


def _declares(tokens: list[Token], question: Reading) -> bool:
    """It goes on from the words of the question, or from `it is`, to something new."""
    telling = [token for token in tokens if token.telling]
    known = len(list(takewhile(lambda token: token.key in question.keys, telling)))
    if 0 < known < len(telling) and _is_value(telling[known]):
        return True
    copula = next((i for i, token in enumerate(tokens) if token.word in _COPULAS), len(tokens))
    subject, value = keys_of(tokens[:copula]) - _HOLLOW, tokens[copula + 1 :]
    if not _novel(value, question):
        return False
    if subject:
        topic = question.keys - _HOLLOW
        return bool(topic) and topic <= subject and not _is_a_reason(value)
    return len(value) <= 3 and (_is_value(value[0]) or value[0].capital)


def _clauses(text: Reading) -> Iterator[Span]:
    start = 0
    for match in _BREAK.finditer(text.line):
        yield text.span_of(start, match.start())
        start = match.end()
    yield text.span_of(start, len(text.line))


def _novel(tokens: list[Token], question: Reading) -> bool:
    return bool(keys_of(tokens) - question.keys - _HOLLOW)


def _is_value(token: Token) -> bool:
    return token.kind == "number" or (token.capital and token.telling and token.word not in _COURTESY)


def _is_a_reason(tokens: list[Token]) -> bool:
    """As in `it may be stored elsewhere` or `perhaps check your notes`."""
    line = "".join(token.word + " " * (token.kind != "han") for token in tokens)
    return bool(
        re.search(r"\b(\w{3,}ed|check|try|ask|elsewhere|another|other|private|missing|gone)\b|其他|别的|需要", line)
    )
