"""The launcher: a form built from a pattern's declaration, checked as it is typed."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from rich.text import Text
from textual import events, on
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Button, Checkbox, Input, OptionList, Static, TextArea

from swarms_room import Option, Pattern, Plan, SwarmsRoomError, printable, printable_line

from ..session.launch import Launch
from .dialogs import Blank, Dialog, Form, button, field, line_input

_ESTIMATE_DELAY = 0.25


class _NextName(Suggester):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(case_sensitive=True)
        self._names = names

    async def get_suggestion(self, value: str) -> str | None:
        typed = value.rpartition(",")[2].lstrip()
        found = (name for name in self._names if name.casefold().startswith(typed.casefold()))
        return next((value + name[len(typed) :] for name in found if name not in value), None)


class _Task(TextArea):
    """Enter is the launcher's, so it must not reach the text."""

    async def on_key(self, event: events.Key) -> None:
        if event.key in ("ctrl+j", "shift+enter"):
            event.stop()
            self.insert("\n")
        elif event.key == "enter":
            event.stop()
            event.prevent_default()
            await self.run_action("screen.start")


class _Flag(Checkbox, inherit_bindings=False):
    BINDINGS = [Binding("space", "toggle_button")]

    @property
    def BUTTON_INNER(self) -> str:  # type: ignore[override]
        """Textual shows the state by colour alone."""
        return "✓" if self.value else " "


def _control(option: Option, value: str) -> Input | Checkbox:
    if isinstance(option.default, bool):
        return _Flag(Text(printable_line(option.label)), value.lower() == "true", compact=True)
    return line_input(value, option.hint)


def _hint(option: Option) -> str:
    if isinstance(option.default, bool):
        return f"Space switches it. {option.hint}"
    return f"{' or '.join(option.choices)}. {option.hint}" if option.choices else option.hint


class Launcher(Dialog[str]):
    """Fills in the `Launch` that it is given. Answers `start`, or `setup` to set up a model first."""

    DEFAULT_CSS = """
    Launcher #box { width: 76; padding: 0 1; }
    Launcher.-any #box { width: 108; height: 34; }
    Launcher #columns, Launcher #form { height: auto; }
    Launcher.-any #columns, Launcher.-any #form { height: 1fr; }
    Launcher #patterns { width: 21; height: 100%; padding: 1 0 0 0; }
    Launcher #form { width: 1fr; padding: 0 1; }
    Launcher #about { margin: 1 0; }
    Launcher #setup { display: none; }
    Launcher.-no-model #setup { display: block; }
    Launcher #options { height: auto; }
    Launcher .label { width: 26%; min-width: 14; padding-right: 1; }
    Launcher _Task { height: 2; padding: 0; margin-bottom: 1; }
    Launcher #roles { width: 1fr; margin-bottom: 1; }
    Launcher #closing { height: auto; margin: 1 1; }
    Launcher #verdict { width: 1fr; }
    Launcher .buttons { width: auto; margin: 0; }
    Launcher.-no-model #closing { layout: vertical; }
    Launcher.-no-model .buttons { width: 100%; }
    """
    BINDINGS = [Binding("enter", "start"), Binding("ctrl+s", "save_cast", priority=True)]

    def __init__(
        self,
        launch: Launch,
        patterns: Sequence[Pattern],
        estimate: Callable[[Plan], Awaitable[float | None]],
        save_cast: Callable[[str, list[str]], None],
    ) -> None:
        title = "Run a pattern" if patterns else f"Run {launch.pattern.name}"
        super().__init__(title, "Enter runs · Tab next field · ^S saves the cast · Esc cancels")
        self.set_class(bool(patterns), "-any")
        self.AUTO_FOCUS = "#patterns" if patterns else "#cast" if launch.task else "_Task"  # type: ignore[misc]
        self._launch = launch
        self._patterns = patterns
        self._estimate = estimate
        self._save_cast = save_cast
        self._task_area = _Task(printable(launch.task), compact=True, highlight_cursor_line=False)
        self._cast = Input(id="cast", compact=True, suggester=_NextName(launch.names), select_on_focus=False)
        self._fields: dict[Input | Checkbox, Option] = {}
        self._about, self._roles, self._verdict = Static(id="about"), Static(id="roles"), Static(id="verdict")
        self._options = Vertical(id="options")
        self._setup, self._start = button("Set up a model", "setup"), button("Run", "start", primary=True)

    def body(self) -> Iterable[Widget]:
        rows = (
            self._about,
            field("Task", self._task_area),
            field("Cast", self._cast),
            field("", self._roles),
            self._options,
        )
        form = VerticalScroll(*rows, id="form", can_focus=False)
        names = [Text(printable_line(pattern.name)) for pattern in self._patterns]
        yield Horizontal(
            *([OptionList(*names, id="patterns", compact=True)] if names else []), form, id="columns"
        )
        yield Horizontal(self._verdict, Horizontal(self._setup, self._start, classes="buttons"), id="closing")

    async def on_mount(self) -> None:
        if self._patterns:
            self.query_one(OptionList).highlighted = self._patterns.index(self._launch.pattern)
        await self._show_pattern()

    @on(OptionList.OptionHighlighted)
    async def _on_pattern(self) -> None:
        pattern = self._patterns[self.query_one(OptionList).highlighted or 0]
        if pattern is not self._launch.pattern:
            self._launch.choose(pattern)
            await self._show_pattern()

    async def _show_pattern(self) -> None:
        launch, ink = self._launch, self.ink
        pattern = launch.pattern
        lines = [
            Text(printable_line(pattern.summary)),
            Text(printable_line(pattern.reads), ink.color("muted")),
        ]
        if pattern.many_tasks:
            lines.append(Text("Each line of the task is a task of its own.", ink.color("muted")))
        if pattern.diagram:
            lines += [Text(), *(ink(f"  {line}", "accent") for line in pattern.diagram.splitlines())]
        self._about.update(Text("\n").join(lines))
        self._cast.value = printable_line(launch.cast)
        self._cast.cursor_position = len(self._cast.value)
        self._fields = {_control(option, launch.value(option)): option for option in pattern.options}
        async with self._options.batch():
            await self._options.remove_children()
            await self._options.mount_all(
                field(option.label if isinstance(box, Input) else "", box)
                for box, option in self._fields.items()
            )
        self._check()

    @on(Input.Changed)
    @on(Checkbox.Changed)
    @on(TextArea.Changed)
    def _check(self) -> Plan | None:
        launch, ink = self._launch, self.ink
        launch.task, launch.cast = self._task_area.text, self._cast.value
        for box, option in self._fields.items():
            if isinstance(box, Checkbox):
                launch.options[option.key] = str(box.value)
            elif option.suggest and option.key not in launch.options and not box.has_focus:
                box.value = launch.value(option)  # A suggested flow follows the cast until it is edited.
            elif box.value != launch.value(option):
                launch.options[option.key] = box.value
        self.workers.cancel_group(self, "estimate")
        self._show_roles()
        try:
            plan = launch.plan()
        except SwarmsRoomError as error:
            self._verdict.update(Text(printable(str(error)), ink.color("error")))
            return None
        missing = launch.missing_model(plan)
        self.set_class(bool(missing), "-no-model")
        self._start.label = "Run with scripted replies" if missing else "Run"
        self._start.refresh(layout=True)
        if missing:
            offer = f"{missing}\nEnter runs it with scripted replies, each labelled as scripted."
            self._verdict.update(Text(printable(offer), ink.color("warning")))
        else:
            self._show_bill(plan, "…")
            self.run_worker(partial(self._price, plan), group="estimate")  # type: ignore[arg-type]
        return plan

    def _show_roles(self) -> None:
        ink, (cast, idle) = self.ink, self._launch.roles()
        parts = [
            ink(f"{role} ", "muted") + ink(", ", "muted").join(map(ink.speaker, names))
            for role, names in cast
        ]
        if idle:
            parts.append(ink(f"not cast: {', '.join(idle)}", "muted"))
        self._roles.update(Text(" · ", ink.color("muted")).join(parts))

    def _show_bill(self, plan: Plan, cost: str) -> None:
        ink = self.ink
        bill = (
            Text() + ink(self._launch.describe_calls(plan), "success", bold=True) + ink(f" · {cost}", "muted")
        )
        if self._launch.posted_task():
            bill += ink(" · on the room's last post", "muted")
        self._verdict.update(bill)

    async def _price(self, plan: Plan) -> None:
        await asyncio.sleep(_ESTIMATE_DELAY)
        cost = None
        with suppress(SwarmsRoomError):
            cost = await self._estimate(plan)
        self._show_bill(
            plan, "cost unknown" if cost is None else f"roughly ${cost:,.{2 if cost > 0.1 else 4}f}"
        )

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        hint = next((_hint(option) for box, option in self._fields.items() if box is event.widget), "")
        self.query_one("#box").border_subtitle = Text(printable_line(hint or self._titles[1]))

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    @on(Button.Pressed, "#start")
    async def action_start(self) -> None:
        if self._patterns:
            await self._on_pattern()
        if self._check():
            self.answer("start")
        elif not self._launch.task.strip():
            self._task_area.focus()

    @on(Button.Pressed, "#setup")
    def _on_setup(self) -> None:
        self.answer("setup")

    def action_save_cast(self) -> None:
        def save(values: dict[str, str]) -> None:
            self._save_cast(values["name"], [agent.agent_name for agent in self._launch.agents()])

        note = "From then on, this name can stand for these agents in any cast."
        self.app.push_screen(Form("Save the cast", [Blank("name", "Name")], save, note))
