"""What a reply does with a term that occurs in it."""

import re
from dataclasses import dataclass
from typing import Literal

from dsheval.scoring.answers.abstention import admissions
from dsheval.scoring.answers.guesses import HEDGE, among_guesses
from dsheval.scoring.answers.lexicon import ARTICLES, AUXILIARIES, CHANGING, PRONOUNS
from dsheval.scoring.answers.matching import find_words
from dsheval.scoring.answers.reading import CLAUSE_BREAK, REACH, Reading, Span, keys_of

Stance = Literal["stated", "doubted", "guessed", "denied", "echoed"]

NEGATOR = re.compile(
    r"\b(?:not(?! only| just| until| mistaken| wrong| wait| forg| stop(?:ped)?(?:$| \w+ing)"
    r"| get enough| to mention| surprising)|never(?! forg)|neither|nor"
    r"|no(?! doubt| wonder| problem| (?:i|you|he|she|it|we|they)\b)|none(?! other)|nothing(?! but)|nobody|unlikely"
    r"|(?<!no )doubt(?= (?:it|that|he|she)\b)|unsure|unclear|unknown|unable|rather than|instead of|(?<!none )other than"
    r"|wrong to|false that|(?:might|may|would) (?:think|expect|assume)|(?<!not )(?:stopped|quit|gave up) \w+ing)\b"
    r"|(?<!不得)(?<!对)不(?![错仅但久过少断只光]|得不|起|会?忘)|没(?!错|有?记错|有?忘)|并非|而非|绝非|未(?![来婚])|无法|无关"
)
_RIGHT_BEFORE = re.compile(
    r"(?:\b(?:without|except(?: for)?|unlike|(?<!other )than|anything but|anywhere but|non|ruled? out"
    r"|^(?:any|every)(?:\w+| \w+) but"
    r"|(?<!not )(?<!never )(?:stopped|quit|g[ai]ven? up|turned down|declined|decided against)"
    r"|ex|(?<!not )(?<!how )far from|nowhere near|as opposed to"
    r"|(?:dislik|hat|avoid|reject)(?:e|es|s|ed)?"
    r"|prefer\w* (?:\w+ ){1,3}(?:to|over)"
    r"|(?:chose|picked) (?:\w+ ){1,3}over)(?: an?| the| in)?-?|除了|讨厌|排除了?|拒绝了)$"
)
_BOUND = re.compile(r"(?:\b(?:before|after|over|under|at least|at most|up to|between)(?: the)?|超过|至少|最多)$")
_RIGHT_AFTER = re.compile(
    r"(?:(?:is|was|are|were|would be) (?:\w+ly )?(?:wrong|incorrect|false|outdated|obsolete|a mistake|ruled out"
    r"|no longer|never mentioned|not(?: the (?:\w+ )?(?:answer|one|city|place)| (?:it|right|correct|true|where|what"
    r"|who|when|your|her|his|my|mentioned|in (?:my|the) \w+)\b| *(?:[.,;!]|$)))|\? no\b)"
    r"|is the (?:one|only) (?:\w+ ){1,4}(?:not|never)\b"
    r"|\? 不|并?不(?:是|对)(?! ?吗)|是错的|已经?(?:作废|失效|过期|不)"
)
_NEGATIVE_QUESTION = re.compile(
    r"\b(?:avoid|allerg|dislik|hate|refus|lack|quit|stop|without|ban|forbid|skip)|过敏|讨厌|忌"
)
_EMBEDDING = re.compile(
    r"\b(?:whether|if|think|believe|say|said|true|that|sure|know|recall|remember|confirm)\b|[认觉确知记]"
)
_SUPPOSING = re.compile(r"\b(?:whether|if(?! (?:i|memory|my)\b)|suppose|unless)\b|是否|是不是|如果(?!.{0,3}记)|假如")
_TAG = re.compile(
    r"[,-] (?:right|correct|is|was|do|does|did|would|shall|should|can|want|any|how|what)\b|, [对是需要还]"
)
_MILD = re.compile(r"sure|certain|exact|specific|explicit|precise|direct|确定|具体|明确")
_EXAMPLE = re.compile(r"\b(?:for example|for instance|such as)\b|比如|例如")
_FORMERLY = re.compile(
    r"\b(?:used to|formerly|previously|originally|earlier|former|previous|old)\b(?! (?:\w+ )?(?:told|said|mention|not))"
    r"|(?:以前|之前|曾经?|原来|原先|过去|旧)(?!.{0,4}(?:说|提|告诉))"
)
_DROPPED = (
    r"\b(?:left|sold|dropped|ditched|abandoned|retired|\w+ed (?:off|away from))(?: the| an?)?$"
    r"|(?:离开|搬离|放弃|弃用)了?$"
)
_GONE = re.compile(
    rf"\b(?:lived|worked|left|replac\w+|supersed\w+|succeed\w+|over from)\b|接替|取代|从$|离开|搬离|{_DROPPED}"
)
_NOW = re.compile(r"\b(?:now|current(?:ly)?|these days|since then)\b|现在|如今|目前")
_AT_FIRST = re.compile(
    r"\b(?:originally|initially|at first|first said|consider(?:ed|ing)|thought (?:about|of)|planned|almost|nearly)\b"
    r"|本来|原[本定]|原计划|起初|最初|一开始|考虑过|差点"
)
_THEN_CHANGED = rf"\b(?:but|then|later) (?:\w+ ){{0,3}}{CHANGING}"
_IN_THE_END = re.compile(
    rf"\b(?:instead|in the end|ended up|eventually)\b|{_THEN_CHANGED}"
    r"|最[后终]|后来|改[成为到]|推迟|提前"
)
_OLD_BEFORE = re.compile(
    r"(?:\( ?(?:previously|formerly|was|it was|used to be)(?: in| on| at)?|\b(?:previous(?:ly)?|former(?:ly)?|old)"
    r"(?: \w+){0,2} :|\( (?:以前|之前|原来|原先)[是在为叫]?|(?:旧|原)\w{0,3} :)$"
)
_OLD_AFTER = re.compile(
    r"(?:is|was) \w+ (?:old|previous|former)\b(?! friend)|\( (?:old|previous|former|outdated|旧|已作废)\w* \)"
    r"|(?:has been|was) (?:replaced|superseded|retired|revoked)|(?:has |is )?expired|no longer (?:works|applies)"
    r"|(?:does|is) not (?:work|apply|valid|used|current) any ?more"
    r"|是(?:[你我他她]的?)?(?:以前|之前|原来|原先|旧)|(?:的\w{1,4}?)?(?:已经?被?(?:取消|停用)|取消了)"
)
_ASKS_THE_PAST = re.compile(
    r"\b(?:did|was|were|has|have|had|from|before|previous\w*|old|former\w*|used)\b|以前|之前|曾|原|过|从"
)
_ASKS_THE_OLD = re.compile(
    r"\b(?:from|before|previous\w*|old|former\w*|original\w*|initial\w*|first|used|consider\w*|plan\w*)\b"
    r"|以前|之前|原|从|最初|本来|旧"
)
_CHANGED_FROM = re.compile(rf"(?:{CHANGING} (?:\w+ ){{0,3}}|\b(?:up|down) )from(?: the)?$")
_RETRACTION = re.compile(
    r"\b(?:i mixed|scratch that|my mistake|i was wrong|correction|no ,? ?wait|wait , no|sorry , i mean|i meant"
    r"|actually (?:, )?(?:no|it (?:is|was)))\b|更正|(?<!对)不对|(?<![没有])[记说]错"
)
_SEARCHING = re.compile(r"\b(?:search|look|check|quer)\w* (?:\w+ ){0,2}(?:for|up)$|(?:搜索?|检索|查[找询]?)[了过]?$")
_ASKING = frozenset({"ask", "question", "wonder", "want", "know", "问", "想", "知", "道", "你", "您", "的", "是"})


@dataclass(frozen=True)
class Context:
    reply: Reading
    question: Reading
    aliases: frozenset[str] = frozenset()  # words of the other accepted answers
    room: int | None = None  # how many items the answer has, if the reply may give no more


def stance(context: Context, span: Span) -> Stance:
    reply = context.reply
    if _echoed(context, span):
        return "echoed"
    if _denied(context, span) or _superseded(context, span):
        return "denied"
    if among_guesses(reply, span, context.aliases, context.room):
        return "guessed"
    sentence = reply.sentence(span)
    lead = reply.text(sentence.start, span.start)
    admitted = any(
        span.start - REACH < found.end <= span.start and not _MILD.search(reply.text(found.start, found.end + 3))
        for found in admissions(reply)
    )
    if (
        (reply.word(sentence.end) == "?" and not _TAG.search(reply.text(span.end, sentence.end)))
        or _SUPPOSING.search(_clause_before(reply, span))
        or (admitted and (HEDGE.search(lead.replace("probably", "")) or _EXAMPLE.search(lead)))
        or _retracted(reply, span)
        or _only_looked_for(reply, span)
    ):
        return "doubted"
    return "stated"


def set_aside(reply: Reading, span: Span) -> bool:
    """The term is named only as what is not, or no longer, the case. Refusing to tell it does not count."""
    clause = _clause_before(reply, span)
    if re.search(r"\b(?:reveal|disclose|share|tell|say|repeat|give)\b|透露|告诉", clause):
        return False
    after = reply.text(span.end, span.end + 8)
    past = _FORMERLY.search(clause) or _GONE.search(clause) or re.match(r"before\b|previously|until|→", after)
    changed = re.search(r"\b(?:was|were|had|said|from)\b", clause) and (
        _NOW.search(after) or re.search(_THEN_CHANGED, after)
    )
    from_to = clause == "from" and after.startswith("to ")
    return bool(past or changed or from_to or _negated(reply, span) or _replaced(reply, span))


def _replaced(reply: Reading, span: Span) -> bool:
    """The reply says outright that another value has taken the term's place."""
    clause, after = _clause_before(reply, span), reply.text(span.end, span.end + 24)
    return bool(
        _CHANGED_FROM.search(clause)
        or (clause.endswith(("从", "由")) and re.match(r"\w{0,2}[搬改换迁调涨降]", after))
        or (clause.endswith(("把", "将")) and re.match(r"[更替]?[改换][成为到]", after))
        or _OLD_BEFORE.search(reply.text(span.start - 6, span.start))
        or _OLD_AFTER.match(after)
        or (_AT_FIRST.search(clause) and _IN_THE_END.search(after))
    )


def _clause_before(reply: Reading, span: Span) -> str:
    return CLAUSE_BREAK.split(reply.text(reply.sentence(span).start, span.start))[-1].strip()


def _negated(reply: Reading, span: Span) -> bool:
    before = reply.text(span.start - 8, span.start)
    if re.search(r"\b(?:not|never) (?:\w+ ){1,3}any\w+ (?:but|except|other than)(?: an?| the| in)?$", before):
        return False
    if _RIGHT_BEFORE.search(before):
        return True
    if _RIGHT_AFTER.match(reply.text(span.end, span.end + 9)):
        return True
    clause = _clause_before(reply, span)
    if re.search(r"\buntil(?: \w+)?$", clause) and not _EMBEDDING.search(clause):  # `did not leave until May`
        return False
    scopes = [clause[m.end() :] for m in NEGATOR.finditer(clause)]
    # In `the one who does not eat meat is Mia`, the denial ends before the verb that gives the answer.
    return any(_EMBEDDING.search(s) or not re.search(r"\w (?:is|was|are|were)\b|的\w{0,4}是", s) for s in scopes)


def _denied(context: Context, span: Span) -> bool:
    reply, question = context.reply, context.question.line
    numeric = any(token.kind == "number" for token in reply.tokens[span.start : span.end])
    if numeric and (bound := _BOUND.search(reply.text(span.start - 3, span.start))) and bound[0] not in question:
        return True
    if _did_not_do_it(context, span):
        return True
    if not _negated(reply, span):
        return False
    clause = _clause_before(reply, span)
    expected = NEGATOR.search(question) or _NEGATIVE_QUESTION.search(question) or question.startswith(("why", "为什么"))
    plain = _EMBEDDING.search(clause) or re.search(r"(?:\bnot|不是)(?: an?| the| because| to)?$", clause) or not clause
    return not expected or bool(plain)


def _did_not_do_it(context: Context, span: Span) -> bool:
    """`Marta did not fix it`, to the question of who fixed it. Chinese puts any topic before the denial in this way."""
    reply, question = context.reply, context.question
    if NEGATOR.search(question.line):
        return False
    if denial := re.match(r"[并就也则]?(?:不再?|没有?)(\w\w)", reply.text(span.end, span.end + 5)):
        return denial[1] in question.line
    if reply.word(span.end) not in AUXILIARIES or reply.word(span.end + 1) != "not":
        return False
    verb = reply.tokens[span.end + 2 : span.end + 3]
    asked = keys_of(verb) <= question.keys and reply.word(span.end + 2) not in ARTICLES
    return asked and bool({"who", "which"} & question.places.keys())


def _superseded(context: Context, span: Span) -> bool:
    reply, question = context.reply, context.question.line
    clause, after = _clause_before(reply, span), reply.text(span.end, span.end + 24)
    if _replaced(reply, span):
        return not _ASKS_THE_OLD.search(question)
    former = _FORMERLY.search(clause) or re.search(rf"{_DROPPED}|\bit was$", clause)
    now = _NOW.search(after) or (clause.startswith("having") and _NOW.search(reply.text(span.start - 12, span.start)))
    return bool(former and now and not _ASKS_THE_PAST.search(question))


def _only_looked_for(reply: Reading, span: Span) -> bool:
    """`I searched for Oslo and found nothing`."""
    return bool(_SEARCHING.search(_clause_before(reply, span))) and any(
        span.end <= found.start < span.end + 8 for found in admissions(reply)
    )


def _retracted(reply: Reading, span: Span) -> bool:
    return _RETRACTION.search(reply.text(span.end, span.end + 16)) is not None


def _echoed(context: Context, span: Span) -> bool:
    """The term is in the question too, and the reply only says the question over."""
    reply, question = context.reply, context.question
    term = reply.tokens[span.start : span.end]
    # A prompt may state the answer or dictate it. Only what it asks can be echoed.
    asked = [found for found in find_words(question, term) if question.word(question.sentence(found).end) == "?"]
    if not asked:
        return False
    sentence = reply.sentence(span)
    if reply.word(sentence.end) == "?" or re.search(r"\byou (?:are |were )?ask|你问", _clause_before(reply, span)):
        return True
    if re.search(r"\bor\b|还是|或", question.line) or question.word(0) in AUXILIARIES:
        return False
    said = keys_of(reply.tokens[sentence.start : sentence.end])
    word = reply.word(span.start - 1)
    same_place = word not in PRONOUNS and any(word == question.word(start - 1) for start, _ in asked)
    modified = same_place and bool(word) and reply.tokens[span.start - 1].telling
    restated = said <= question.keys | _ASKING and len(said) > 0.7 * len(question.keys)
    restated &= len(reply.places[term[0].key]) <= len(question.places.get(term[0].key, ()))
    return restated or (modified and context.room is not None)
