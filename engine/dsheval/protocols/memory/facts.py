"""Invented values that cannot be guessed, drawn from a Run's seed."""

from itertools import count
from typing import Any

from dsheval.digest import digest_of
from dsheval.protocols.memory.script import language_of
from dsheval.spec.memory import PLACEHOLDER, FactKind
from dsheval.spec.task import Task

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]
_LETTERS = "BCDFGHJLNPQRTVWXZ"
_SURNAMES = "赵钱孙郑冯陈褚卫蒋沈韩杨朱秦许吕施孔曹严魏陶姜戚谢邹柏窦潘葛范彭鲁韦苗袁柳鲍唐薛"
_CHARACTERS = "岚澜瑾璇珩琨瑜璟桦楠栩槿榕樾沅淞湛溪漪潼峥崧嵘岫芷苓茗荞菡萱蔚蘅昀晗暄曦铎铮锦钧霁霖霄鹭鸾麒翎翊"


def drawn(task: Task, seed: int) -> dict[str, str]:
    """The value of each fact. It depends on nothing but the seed, the task's id and the fact's name."""
    language = language_of(task) if task.facts else ""
    values: dict[str, str] = {}
    for name, kind in task.facts.items():
        draws = (_value(kind, language, int(digest_of(seed, task.id, name, n), 16)) for n in count())
        values[name] = next(value for value in draws if value not in values.values())
    return values


def filled(task: Task, seed: int) -> Task:
    """The task with its values in place of their names."""
    if not task.facts:
        return task
    values = drawn(task, seed)

    def fill(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        if isinstance(value, tuple | list):
            return [fill(item) for item in value]
        return PLACEHOLDER.sub(lambda m: values.get(m[1], m[0]), value) if isinstance(value, str) else value

    return Task.model_validate(fill(task.model_dump(exclude_unset=True)) | {"id": task.id})


def _value(kind: FactKind, language: str, chance: int) -> str:
    def pick(choices: str | list[str], times: int) -> str:
        nonlocal chance
        picked = ""
        for _ in range(times):
            chance, index = divmod(chance, len(choices))
            picked += choices[index]
        return picked

    def word(syllables: int) -> str:
        return (pick(_SYLLABLES, syllables) + pick("kmnrx", 1)).capitalize()

    if kind == "code":
        return f"{pick(_LETTERS, 2)}-{pick('3456789', 1)}{pick('0123456789', 3)}"
    if kind == "number":
        return pick("123456789", 1) + pick("0123456789", 5)
    if language == "zh" and kind == "person":
        return pick(_SURNAMES, 1) + pick(_CHARACTERS, 2)
    if language == "zh":
        return pick(_CHARACTERS, 3) + ("镇" if kind == "place" else "")
    return f"{word(2)} {word(3)}" if kind == "person" else word(3)
