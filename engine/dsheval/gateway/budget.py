"""The Run's token budget."""

from collections.abc import Callable
from dataclasses import dataclass

from dsheval.errors import BudgetSpent


@dataclass
class Meter:
    limit: int | None = None
    spent: int = 0
    keep: Callable[[int], None] = lambda tokens: None  # records each amount, so that a kill forgets none

    async def check(self) -> None:
        if self.limit is not None and self.spent >= self.limit:
            raise BudgetSpent(f"the budget of {self.limit:,} tokens is spent; raise budget.tokens to carry on")

    def add(self, tokens: int) -> None:
        self.spent += tokens
        self.keep(tokens)
