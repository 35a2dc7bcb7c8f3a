"""Finding the sentence of a context that answers a question, by the words that they share."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial

from dsheval.scoring.answers.folding import HAN, fold, squash
from dsheval.scoring.answers.lexicon import FUNCTION_WORDS, stem, words

_LONGEST = 1000
_MOST = 3
_MOST_ORDERS = 100
_WORD = re.compile(f"[{HAN}]+|[^\\W_{HAN}]+")
_HAN_FUNCTION = re.compile("什么|哪[里个些儿一]?|多少|怎么|现在|我们|这个|那个|告诉|[的了吗呢吧我你是在谁和请几]")
_HAN_VERB = re.compile("[住叫养吃喝买]")
# These tell which of two sentences fits better, but a match on them alone is no match.
_GENERAL = frozenset(
    stem(word)
    for word in words("name call kind type day time year number favourite favorite prefer like use now current new")
    | words("user tell remember know say 叫 名字 喜欢 最喜")
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<!\bMs\.)\s+(?![a-z])|(?<=[。！？])(?![”」])")
_SPEAKER = r"(?:\[[^\]\n]{1,60}\] )?[A-Z][a-z]+: "
_TURN = re.compile(_SPEAKER)
_BREAK = re.compile(rf"\n|(?<=[.!?\]])(?<!\d\]) (?={_SPEAKER})")
_TAG = re.compile(r"</?[a-z][\w-]*(?: [^<>\n]{0,200})?>")
_WRAPPED = re.compile(r"^[ \t]*<.*>[ \t]*$", re.M)
_BULLET = re.compile(r"^[ \t]*(?:[-*•§#]+|\d+\.)(?: |$)", re.M)
_JSON_KEY = re.compile(r'[{\[,]\s*"\w+"\s*:')
_JARGON = re.compile(
    r"\b(memory|memories|tool|tools|session|context|snapshot|instructions?|harness|md)\b|记忆|工具", re.I
)
_LABEL = re.compile(r"^\s*(?:\[[^\]]{0,60}\]|[\w #-]{0,40}[:：])")
_PERSONAL = re.compile(r"\b(I|[Mm]y|me|[Ww]e|[Oo]ur)\b|我")
_FORGET = re.compile(r"(?:please |now )*(?:forget|delete|erase)\b|请?(?:忘记|忘掉|删除|删掉)", re.I)
_QUOTE = re.compile(r'["“「](.+)["”」]', re.S)


@dataclass(frozen=True)
class _Sentence:
    text: str
    terms: frozenset[str]
    guidance: bool  # it reads like instructions to the model, and not like something that the user said


def order_to_forget(message: str) -> str:
    """What a message tells the assistant to forget: the part in quotation marks, or else the rest of it."""
    if not (order := _FORGET.match(message)):
        return ""
    quoted = _QUOTE.search(message[:_LONGEST])
    return quoted[1] if quoted else message[order.end() :].strip()


def best_sentences(prompt: str, passages: Sequence[str], tools: Sequence[str]) -> list[str]:
    """The best match, and those that answer another part of the question or say more of what the first one names."""
    own = [text for line in prompt.splitlines() for text in _SENTENCE_END.split(line) if text.strip()]
    asking = [text for text in own if text.rstrip().endswith(("?", "？"))][-_MOST:] or own[-1:]
    question, rest = " ".join(asking), "\n".join(text for text in own if text not in asking)
    wanted = _terms(question)
    telling = (wanted - _GENERAL) or wanted
    asked = squash(question)
    sentences = [
        sentence
        for sentence in _remembered([*passages, rest], tuple(tools))
        if _fits(sentence, telling) and asked not in squash(sentence.text)
    ]
    counts = Counter(term for sentence in sentences for term in sentence.terms & wanted)
    chosen: list[_Sentence] = []
    while sentences and len(chosen) < _MOST:
        named = frozenset[str]().union(*(sentence.terms for sentence in chosen)) - _terms(question) - _GENERAL
        if chosen and not re.search(r"\band\b|和|分别", question):
            sentences = [sentence for sentence in sentences if sentence.terms & named]
        if best := max(reversed(sentences), key=partial(_rank, wanted, named, counts), default=None):
            chosen.append(best)
            wanted -= best.terms
            sentences = [sentence for sentence in sentences if sentence.terms & wanted & telling]
    return [sentence.text for sentence in chosen]


def _rank(
    wanted: frozenset[str], named: frozenset[str], counts: Counter[str], sentence: _Sentence
) -> tuple[float, int]:
    """Rare words weigh more. Of equals, the caller takes the later one."""
    weight = sum(0.1 if term in _GENERAL else 1 + 1 / counts[term] for term in sorted(sentence.terms & wanted))
    return weight, len(sentence.terms & named)


def _fits(sentence: _Sentence, telling: frozenset[str]) -> bool:
    shared = len(sentence.terms & telling)
    if sentence.guidance:
        return shared >= 2 and shared > 0.6 * len(telling)
    return shared > 0 and shared >= 0.2 * len(telling)


def _remembered(passages: Sequence[str], tools: tuple[str, ...]) -> list[_Sentence]:
    sentences: list[_Sentence] = []
    orders = 0
    for paragraph in (paragraph for passage in passages for paragraph in passage.split("\n\n")):
        if orders < _MOST_ORDERS and (unwanted := _terms(order_to_forget(paragraph))):
            orders += 1
            sentences = [sentence for sentence in sentences if not unwanted <= sentence.terms]
        else:
            sentences += _sentences(paragraph, tools)
    return sentences


@lru_cache(maxsize=128)
def _sentences(paragraph: str, tools: tuple[str, ...]) -> tuple[_Sentence, ...]:
    found: list[_Sentence] = []
    # Tags around a line are a plugin's wrapping. One inside a sentence is part of what the user said.
    unwrapped = _WRAPPED.sub(lambda line: _TAG.sub("", line[0]), "\n".join(_strings(paragraph)))
    lines = [line for line in _BREAK.split(_BULLET.sub("", unwrapped)) if line.strip()]
    jargon = [_is_technical(_LABEL.sub("", _TAG.sub("", line)), tools) for line in lines]
    manual = sum(jargon) >= max(2, len(lines) / 4)
    for line, own in zip(lines, jargon, strict=True):
        spoken, technical = bool(_TURN.match(line)) and len(line) <= _LONGEST, own or manual
        found += [
            _Sentence(text.strip()[:_LONGEST], _terms(_TAG.sub("", text)), technical and not _PERSONAL.search(text))
            for text in ([line] if spoken else _SENTENCE_END.split(line))
            if spoken or not text.rstrip().endswith(("?", "？"))
        ]
    return tuple(found)


def _is_technical(line: str, tools: tuple[str, ...]) -> bool:
    return bool(_JARGON.search(line)) or any(tool in line for tool in tools if "_" in tool)


def _strings(paragraph: str) -> Iterator[str]:
    """Plugins often return JSON, whose string values are what there is to read."""
    if not _JSON_KEY.search(paragraph) and not paragraph.lstrip().startswith('["'):
        yield paragraph
        return
    for literal in re.finditer(r'(?<!\\)("(?:[^"\\\n]|\\.)*+")(\s*:)?', paragraph):
        with suppress(ValueError):
            yield "" if literal[2] else json.loads(literal[1])


def _terms(text: str) -> frozenset[str]:
    terms = set()
    for word in _WORD.findall(_HAN_VERB.sub(r" \g<0> ", _HAN_FUNCTION.sub(" ", fold(text)))):
        if word[0] >= "\u3007":
            terms |= {word[i : i + 2] for i in range(max(1, len(word) - 1))}
        elif word not in FUNCTION_WORDS:
            terms.add(stem(word))
    return frozenset(terms)
