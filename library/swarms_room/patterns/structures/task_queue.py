"""A queue of jobs from which free workers claim the most urgent one that is ready."""

import asyncio
import math
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from ...errors import ModelError
from ...profile import Profile
from ...run import Run
from ...turns.turn import Reply
from .jobs import Job

_MOST_TRIES = 3


class TaskQueue:
    """Results are posted in the order of the claims. A job that fails goes to another worker."""

    def __init__(
        self, run: Run, workers: Sequence[Profile], jobs: Sequence[Job], job_seconds: float, seconds: float
    ) -> None:
        """`job_seconds` is the time for one job, and `seconds` for all of them. Zero is no limit."""
        self.errors: list[ModelError] = []
        self._run = run
        self._free = list(workers)
        self._waiting = sorted(jobs, key=lambda job: -job.priority)
        self._job_seconds = job_seconds or math.inf
        self._deadline = time.monotonic() + (seconds or math.inf)
        self._failed_by: defaultdict[Job, set[Profile]] = defaultdict(set)
        self._under_way: dict[asyncio.Task[Reply], tuple[Job, Profile]] = {}
        self._unposted: deque[asyncio.Task[Reply]] = deque()

    async def drain(self) -> None:
        """Work until no job is left that can be done."""
        try:
            while self._claim():
                done, _ = await asyncio.wait(self._under_way, return_when=asyncio.FIRST_COMPLETED)
                for turn in [turn for turn in self._under_way if turn in done]:
                    self._settle(turn)
                while self._unposted and self._unposted[0] not in self._under_way:
                    await self._run.say(self._unposted.popleft().result())
        except asyncio.CancelledError:
            for turn in self._under_way:
                turn.cancel()
            raise
        finally:  # After a cap, the calls under way are paid for, so they finish.
            await asyncio.gather(*self._under_way, return_exceptions=True)

    def _claim(self) -> bool:
        """Start what can be started. False if nothing is under way."""
        seconds = min(self._job_seconds, self._deadline - time.monotonic())
        for job in [job for job in self._waiting if job.is_ready and seconds > 0]:
            tried = self._failed_by[job]
            worker = next((worker for worker in self._free if worker not in tried), None)
            if worker and len(tried) < _MOST_TRIES:
                self._free.remove(worker)
                self._waiting.remove(job)
                turn = asyncio.create_task(self._work(job, worker, seconds))
                self._under_way[turn] = job, worker
                self._unposted.append(turn)
        return bool(self._under_way)

    async def _work(self, job: Job, worker: Profile, seconds: float) -> Reply:
        results = [other.reply.text for other in job.after if other.reply]
        parts = [f"Your task: {job.name}\n{job.text}"]
        if results:
            parts += ["The results that it builds on:", *results]
        limit = None if seconds == math.inf else seconds
        reply = await self._run.ask(worker, "\n\n".join(parts), reads=(), seconds=limit)
        return replace(reply, text=f"[Task: {job.name}]\n{reply.text}")

    def _settle(self, turn: asyncio.Task[Reply]) -> None:
        job, worker = self._under_way.pop(turn)
        self._free.append(worker)
        try:
            job.reply = turn.result()
        except ModelError as error:
            self.errors.append(error)
            self._failed_by[job].add(worker)
            self._waiting.insert(0, job)
            self._unposted.remove(turn)
