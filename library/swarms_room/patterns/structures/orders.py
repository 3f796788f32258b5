"""A director's orders and a judge's report: what is asked for, and how it reads in the room."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Annotated

from pydantic import AfterValidator, Field

from .jobs import Job, link, most_jobs
from .shapes import Shape, one_of, text_field, texts_field


class Order(Shape):
    agent_name: str
    task: str
    depends_on: list[str]


class Orders(Shape):
    plan: str = text_field(500, optional=True)
    orders: Sequence[Order]

    def check(self) -> None:
        """Raises `ValueError` for dependencies that cannot be met."""
        self.jobs()

    def jobs(self) -> list[Job]:
        jobs = [Job(order.agent_name, order.task) for order in self.orders]
        needs = [order.depends_on for order in self.orders]
        link(jobs, needs if any(needs) else [_named_in(job, jobs[:place]) for place, job in enumerate(jobs)])
        return jobs


def _named_in(job: Job, earlier: Sequence[Job]) -> list[str]:
    """Directors often leave `depends_on` empty, and write "check Writer's draft"."""
    names = {other.name for other in earlier}
    return [name for name in sorted(names) if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", job.text)]


def _among(names: Sequence[str], given: str) -> str:
    for name in names:
        if name.casefold() == given.casefold():
            return name
    raise ValueError(f"{given!r} is not one of {', '.join(names)}")


@lru_cache(maxsize=64)
def orders_shape(names: tuple[str, ...], least: int) -> type[Orders]:
    """`Orders` whose schema offers only these agents."""

    class NamedOrder(Order):
        agent_name: Annotated[str, AfterValidator(partial(_among, names))] = Field(
            json_schema_extra=one_of(names)
        )
        task: str = text_field(1000)
        depends_on: list[str] = texts_field(len(names), one_of(names))

    class NamedOrders(Orders):
        orders: list[NamedOrder] = Field(min_length=least, max_length=most_jobs(len(names)))

    return NamedOrders


class Score(Shape):
    agent_name: str
    score: int = Field(ge=0, le=10)


class Report(Shape):
    overall_quality: int = Field(ge=0, le=10)
    scores: Sequence[Score] = ()
    summary: str = text_field(600)

    def readable(self) -> str:
        scores = "\n".join(f"- {score.agent_name}: {score.score}/10" for score in self.scores)
        return f"Quality: {self.overall_quality}/10\n{self.summary}\n\n{scores}".rstrip()


@lru_cache(maxsize=64)
def report_shape(names: tuple[str, ...]) -> type[Report]:
    """`Report` whose schema offers only these agents."""

    class NamedScore(Score):
        agent_name: Annotated[str, AfterValidator(partial(_among, names))] = Field(
            json_schema_extra=one_of(names)
        )

    class NamedReport(Report):
        scores: list[NamedScore] = Field(default_factory=list, json_schema_extra={"maxItems": len(names)})

    return NamedReport
