"""Closed classes of English words, and the stem of a word."""

from functools import lru_cache

import Stemmer


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = words("a an the my your his her its our their")
PRONOUNS = words("i you he she it we they there that this")
AUXILIARIES = words("am is are was were be been being do does did has have had will would shall should can could might")
PREPOSITIONS = words("in on at to of for from by with about as into during after before since until near around via")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
QUESTION_WORDS = words("what which who whom whose when where why how")
FUNCTION_WORDS = (
    ARTICLES
    | PRONOUNS
    | AUXILIARIES
    | PREPOSITIONS
    | QUESTION_WORDS
    | words("and or but so if because than then me him us them these those some any many much very really also both")
    | words("s t d m ll re ve just too own please")
)
CHANGING = (
    r"\b(?:mov|chang|switch|updat|relocat|went|gone|reschedul|postpon|push|shift|migrat|renam|transferr|cut|rais|rose"
    r"|lower|reduc|increas|decreas|dropp|fell|grew|bump|upgrad|downgrad|correct|revis|promot)\w*"
)
"""A pattern for the verbs of `changed from one value to another`."""

_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in words(
        "go/went/gone get/got/gotten lose/lost win/won buy/bought make/made take/took/taken run/ran meet/met eat/ate "
        "write/wrote/written give/gave/given build/built teach/taught swim/swam sing/sang drive/drove/driven fly/flew "
        "ride/rode sell/sold feel/felt find/found keep/kept begin/began draw/drew break/broke/broken see/saw/seen "
        "child/children person/people man/men woman/women mouse/mice foot/feet tooth/teeth color/colour gray/grey "
        "center/centre theater/theatre"
    )
    for form in forms.split("/")
}
_stem = Stemmer.Stemmer("english").stemWord


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    return str(_stem(_IRREGULAR.get(word, word)))


def inflected(word: str) -> bool:
    return word.endswith(("s", "ed", "ing")) or word in _IRREGULAR
