"""Two rooms, their members, and the things that happen to them.

Each room has an app and a host that get killed, and one of each that lives through the whole run. The HTTP
room has two servers on one store in the same way, and its apps and scripts use the one that gets killed.

Only what the soak started, or a child of that, is ever killed. Each is held as a process object, which
refuses to signal a pid that has since gone to another program.
"""

import contextlib
import itertools
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from swarms_room import Message, SqliteChannel
from tests.support.server import Server

from . import checks
from .checks import Finding, Sample
from .members import App, Command, Seat, Swarms, WaitLoop

ROOM = "soak"
APP_AGENTS = ("Ada", "Ben")
HOSTED_AGENT = "Hal"
_OUTBOX_SECONDS = 3.0
"""A post typed into an app counts as acknowledged if the app lives this much longer."""


class World:
    def __init__(self, folder: Path, seed: int, cleanup: contextlib.ExitStack) -> None:
        self.folder = folder
        self.databases = {"sqlite": folder / "shared.db", "http": folder / "served.db"}
        self.acknowledged: dict[str, set[str]] = {room: set() for room in self.databases}
        self.kills: Counter[str] = Counter()
        self.samples: defaultdict[str, list[Sample]] = defaultdict(list)
        self.started: set[psutil.Process] = set()
        self.steady: dict[str, psutil.Process] = {}
        self._random = random.Random(seed)
        self._serials = itertools.count()
        self._typed: list[tuple[App, str, float]] = []
        self._cleanup = cleanup
        self._apps: list[App] = []
        self._mortal_apps: list[App] = []
        self._mortal_hosts: list[Command] = []
        self._tails: list[Command] = []
        self._waits: list[WaitLoop] = []

    def start(self) -> None:
        for room, database in self.databases.items():
            with SqliteChannel(database, ROOM) as channel:
                channel.post("Olga", f"the {room} room opens")
        self._server, self._steady_server = (
            self._cleanup.enter_context(Server(self.folder / name, self.databases["http"]))
            for name in ("server", "steady-server")
        )
        self.steady["The server"] = psutil.Process(self._steady_server.process.pid)
        for room in self.databases:
            self._fill(room)
        url, token = self._server.room_url(ROOM), self._server.admin_token
        self._swarms = Swarms(self.folder, self.databases["sqlite"], url, token)
        self._cleanup.callback(self._swarms.stop)

    def post_something(self) -> None:
        room = self._random.choice(list(self.databases))
        app = self._random.choice([app for app in self._apps if app.seat.room == room])
        [way] = self._random.choices(["app", "swarms", "script", "pattern"], [22, 12, 5, 1])
        addressees = ["Bot", HOSTED_AGENT, *(APP_AGENTS if way == "app" else ())]
        mention = f"@{self._random.choice(addressees)} " if self._random.random() < 0.3 else ""
        text = f"{'' if way == 'pattern' else mention}{way}-{next(self._serials)}"
        if way == "swarms":
            acknowledged = self._swarms.post(room, text)
        elif way == "script":
            script = next(loop.seat for loop in self._waits if loop.seat.room == room)
            acknowledged = script.run("post", text).returncode == 0
        else:
            (app.post if way == "app" else app.run_pattern)(text)
            self._typed.append((app, text, time.monotonic()))
            acknowledged = way == "app"  # A run that cannot start gives its task back instead.
        if acknowledged:
            self.acknowledged[room].add(text)

    def kill_something(self) -> Callable[[], object]:
        """Returns what starts it again."""
        self.sample()
        kind = self._random.choice(["app", "app", "host", "server", "helper"])
        self.kills[kind] += 1
        if kind == "server":
            self._server.kill()
            return self._server.start
        if kind == "host":
            host = self._random.choice(self._mortal_hosts)
            host.kill()
            return host.start
        if kind == "helper":
            for helper in self._random.choice(self._apps).process.children():
                with contextlib.suppress(psutil.NoSuchProcess):
                    helper.kill()
            return lambda: None
        return self._kill_app(self._random.choice(self._mortal_apps))

    def sample(self) -> None:
        for parent in (psutil.Process(), *(app.process for app in self._apps)):
            with contextlib.suppress(psutil.NoSuchProcess):
                self.started.update(parent.children(recursive=True))
        self.started.update(app.process for app in self._apps)
        for name, process in self.steady.items():
            if not checks.is_alive(process):
                raise SystemExit(f"{name} ended by itself. See the logs in {self.folder}.")
            sample = Sample(process.memory_info().rss / 1e6, process.num_fds(), process.num_threads())
            self.samples[name].append(sample)

    def messages(self, room: str) -> list[Message]:
        with SqliteChannel(self.databases[room], ROOM) as channel:
            return list(channel.scan())

    def settle(self, quiet_seconds: float = 25) -> None:
        """Wait until nothing has been posted for longer than a stall, a lease or a retry lasts."""
        before = None
        while before != (before := [len(self.messages(room)) for room in self.databases]):
            time.sleep(quiet_seconds)

    def findings(self) -> Iterator[Finding]:
        for room, tail, loop in zip(self.databases, self._tails, self._waits, strict=True):
            messages = self.messages(room)
            texts = [message.content for message in messages]
            yield checks.lost(room, self.acknowledged[room], messages)
            yield checks.doubled(room, messages)
            yield checks.answered_once(room, messages, (*APP_AGENTS, HOSTED_AGENT))
            printed = [json.loads(line)["content"] for line in tail.output.read_text().splitlines()]
            yield checks.followed(f"{room}: `tail -f` prints each message once", printed, texts)
            mentions = [text for text in texts if text.startswith("@Bot ")]
            yield checks.followed(f"{room}: `wait` gives each mention once", loop.heard, mentions)
        for name, samples in self.samples.items():
            yield checks.flat(name, samples)
        stuck = [app.seat.home.name for app in self._apps if not app.quit_cleanly]
        yield Finding("Each app quits when asked", f"{len(self._apps)} apps", stuck)
        logs = list(self.folder.glob("*/*.log"))
        crashes = [str(log) for log in logs if "Traceback" in log.read_text()]
        yield Finding("No log holds a traceback", f"{len(logs)} logs", crashes)
        yield checks.left_behind(self.started)

    def _fill(self, room: str) -> None:
        apps = [App(self._seat(room, name, APP_AGENTS)) for name in ("Ana", "Bo")]
        seats = (
            self._seat(room, "Cy", (HOSTED_AGENT,), self._steady_server),
            self._seat(room, "Di", (HOSTED_AGENT,)),
        )
        hosts = [Command(seat, "host", "--agents", HOSTED_AGENT) for seat in seats]
        tail = Command(self._seat(room, "Ed"), "tail", "-f", "--json")
        for member in (tail, *hosts, *apps):
            self._cleanup.callback(member.stop)
            member.start()
        loop = WaitLoop(self._seat(room, "Flo"))
        loop.start()
        self._cleanup.callback(loop.join)
        self._cleanup.callback(loop.ending.set)
        self._apps += apps
        self._mortal_apps.append(apps[1])
        self._mortal_hosts.append(hosts[1])
        self._tails.append(tail)
        self._waits.append(loop)
        for name, member in {"the app": apps[0], "the host": hosts[0], "`tail -f`": tail}.items():
            self.steady[f"{room}: {name}"] = member.process

    def _seat(self, room: str, name: str, agents: tuple[str, ...] = (), server: Server | None = None) -> Seat:
        home = self.folder / f"{room}-{name}"
        if room == "sqlite":
            return Seat(room, f"{self.databases[room]}#{ROOM}", name, home, agents=agents)
        server = server or self._server
        return Seat(room, server.room_url(ROOM), name, home, server.token(name), agents)

    def _kill_app(self, app: App) -> Callable[[], None]:
        app.kill()
        too_late = time.monotonic() - _OUTBOX_SECONDS
        unsure = {text for typist, text, when in self._typed if typist is app and when > too_late}
        self.acknowledged[app.seat.room] -= unsure
        self._apps.remove(app)

        def restart() -> None:
            app.start()
            self._apps.append(app)

        return restart
