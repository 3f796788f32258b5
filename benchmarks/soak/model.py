"""A model that stalls, errs and cuts its replies."""

import itertools
import random
from collections import Counter
from typing import Any

from tests.support.fake_model import CUT, Failure, FakeModel, Reply

_ODDS = {"whole": 12, "stalled": 2, "cut": 2, "too long": 1, "empty": 1, "429": 1, "500": 2, "401": 1}


class UnreliableModel(FakeModel):
    """No two replies have the same text, so one that is stored twice shows."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.given: Counter[str] = Counter()
        self._random = random.Random(seed)
        self._serials = itertools.count()
        self.reply = self._reply

    def _reply(self, body: dict[str, Any]) -> Reply | Failure:
        self.requests.clear()
        [kind] = self._random.choices(list(_ODDS), list(_ODDS.values()))
        self.given[kind] += 1
        start = (f"reply-{next(self._serials)}", 0.1, " with **bold**,", 0.1, " a list:\n\n- one\n")
        end = ("- two\n\n```python\n", 0.1, "print('and code')\n```")
        match kind:
            case "whole":
                return Reply(*start, *end)
            case "stalled":
                return Reply(*start, self._random.uniform(3, 15), *end)
            case "cut":
                return Reply(*start, CUT)
            case "too long":
                return Reply(*start, finish_reason="length")
            case "empty":
                return Reply()
        return Failure(int(kind), headers={"Retry-After": "1"})
