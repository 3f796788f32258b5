"""Elia and oterm, each with a home of its own and a chat written straight into its SQLite store."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .harness import peer_python
from .pane import Pane
from .rooms import marker, sample_messages

_PATIENCE_SECONDS = 240


def _turns(count: int) -> list[tuple[str, str]]:
    return [(("user", "assistant")[n % 2], text) for n, (_, text) in enumerate(sample_messages(count))]


class Elia:
    def __init__(self, home: Path, count: int) -> None:
        self._home, self._count = home, count
        self.empty_launch_ms()  # It makes its own tables.
        if count:
            with closing(sqlite3.connect(home / ".local/share/elia/elia.sqlite")) as database, database:
                database.execute(
                    "INSERT INTO chat (id, model, title, archived) VALUES (1, 'elia-gpt-4o', 'Saved', 0)"
                )
                database.executemany(
                    "INSERT INTO message (chat_id, role, content, meta, model)"
                    " VALUES (1, ?, ?, '{}', 'elia-gpt-4o')",
                    [("system", "Be brief."), *_turns(count)],
                )

    def empty_launch_ms(self) -> float:
        with self._start() as pane:
            return pane.ms_to_ready("History")

    def launch_ms(self) -> float:
        """It starts on a list of chats, so the keys that open the first are part of the time."""
        with self._start() as pane:
            pane.ms_to_ready("Saved")
            pane.ms_until("Archive", "Tab")
            pane.keys("Enter")
            return pane.ms_to_ready(marker(self._count), _PATIENCE_SECONDS)

    def _start(self) -> Pane:
        return Pane(
            [peer_python("elia").with_name("elia")], self._home, {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        )


class Oterm:
    def __init__(self, home: Path, count: int, base_url: str) -> None:
        """Its splash screen, which is only a wait, is switched off."""
        self._home, self._count = home, count
        home.mkdir()
        config = {
            "splash-screen": False,
            "openaiCompatible": {"fake": {"base_url": base_url, "api_key": "none"}},
        }
        (home / "config.json").write_text(json.dumps(config))
        with self._start() as pane:  # It makes its own tables.
            pane.shows("oterm")
            pane.settle()
        with closing(sqlite3.connect(home / "store.db")) as database, database:
            database.execute(
                "INSERT INTO chat (id, name, model, provider)"
                " VALUES (1, 'Saved', 'gpt-4o', 'openai-compat/fake')"
            )
            database.executemany(
                "INSERT INTO message (chat_id, author, text) VALUES (1, ?, ?)", _turns(count)
            )

    @contextmanager
    def opened(self) -> Iterator[tuple[Pane, float]]:
        """The app on its chat, and the ms that it took to get there.

        Its scroll to the end can stop short of the newest message, so any of the last hundred counts.
        """
        with self._start() as pane:
            yield pane, pane.ms_to_ready(marker(self._count - 1)[:-2], _PATIENCE_SECONDS)

    def stores(self, word: str, seconds: float) -> float:
        """When it saved a reply with `word`. Its view stops following at a code block, so none may show."""
        deadline = time.perf_counter() + seconds
        with closing(sqlite3.connect(self._home / "store.db")) as database:
            while (now := time.perf_counter()) < deadline:
                if database.execute("SELECT 1 FROM message WHERE instr(text, ?)", [word]).fetchall():
                    return now
                time.sleep(0.05)
        raise TimeoutError(f"oterm did not save {word!r} in {seconds} s.")

    def _start(self) -> Pane:
        return Pane(
            [peer_python("oterm").with_name("oterm")], self._home, {"OTERM_DATA_DIR": str(self._home)}
        )
