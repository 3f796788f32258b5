"""Your agents: the list, and the form for one."""

from collections.abc import Awaitable, Iterable
from functools import partial

from rich.text import Text
from textual import events, on
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Button, Input, OptionList, TextArea

from swarms_room import SwarmsRoomError, describe, printable

from ..config import AgentConfig
from ..session.roster import Roster
from ..widgets.ink import AGENT_MARK
from .dialogs import Confirm, Dialog, button, field, line_input
from .parts import Feedback, Item, Rows, gist

_BLANKS = {
    "agent_name": ("Name", "Answers to @Name"),
    "description": ("Description", "One line on what it is for"),
    "system_prompt": ("Prompt", "Its instructions"),
    "model_name": ("Model", "The default model"),
    "llm_base_url": ("Base URL", "Only for a server of your own"),
    "api_key_env": ("Key variable", "The variable's name, never the key"),
    "temperature": ("Temperature", "0 to 2; the model's own if empty"),
    "max_tokens": ("Max tokens", "The longest reply"),
}


class AgentList(Dialog[None]):
    DEFAULT_CSS = """
    AgentList #box { width: 88; padding: 1; }
    AgentList Rows { max-height: 12; }
    AgentList Feedback { margin: 1 1 0 1; }
    AgentList .buttons { margin: 1 1 0 0; }
    """
    BINDINGS = [
        Binding("a", "add"),
        Binding("e", "edit"),
        Binding("m", "mute"),
        Binding("r,delete", "remove"),
    ]
    AUTO_FOCUS = "Rows"

    def __init__(self, roster: Roster) -> None:
        super().__init__("Your agents", "Enter edits · a adds · m mutes · r removes · Esc closes")
        self._roster = roster
        self._rows: Rows[str] = Rows(clicks_to_choose=2)
        self._feedback = Feedback()

    def body(self) -> Iterable[Widget]:
        yield self._rows
        yield self._feedback
        others = (button(action.capitalize(), action) for action in ("edit", "mute", "remove"))
        yield Horizontal(button("Add", "add", primary=True), *others, classes="buttons")

    def on_mount(self) -> None:
        self._show(None)

    def _show(self, name: str | None) -> None:
        self._rows.show(
            [self._item(agent) for agent in self._roster.agents.values()], name or self._rows.chosen
        )
        self._describe_chosen()
        self.set_focus(self._rows)

    def _item(self, agent: AgentConfig) -> Item[str]:
        ink, name = self.ink, agent.agent_name
        left = Text.assemble(ink(f"{AGENT_MARK} ", "muted"), ink.speaker(name, bold=True))
        left += ink("  muted" * agent.muted, "warning")
        model = ink(
            self._roster.model_of(agent) or "no model", "warning" if self._roster.lack(name) else "muted"
        )
        return Item(name, left, model, ink(f"  {gist(agent.description or agent.system_prompt)}", "muted"))

    @on(OptionList.OptionHighlighted)
    def _describe_chosen(self) -> None:
        agent = self._chosen
        self.query_one("#mute", Button).label = "Unmute" if agent and agent.muted else "Mute"
        if agent is None:
            self._feedback.say("You have no agents. Press a to add one.")
        elif lack := self._roster.lack(agent.agent_name):
            self._feedback.say(f"{lack} /setup helps with that.", "warning")
        elif agent.muted:
            self._feedback.say("Mentions do not wake it. A run can still cast it.")
        else:
            self._feedback.say(f"Answers to @{agent.agent_name}. Changes are saved at once.")

    @property
    def _chosen(self) -> AgentConfig | None:
        return self._roster.agents.get(self._rows.chosen or "")

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        await self.run_action(str(event.button.id))

    def action_add(self) -> None:
        self.app.push_screen(AgentForm(self._roster, None), self._show)

    @on(OptionList.OptionSelected)
    def action_edit(self) -> None:
        if agent := self._chosen:
            self.app.push_screen(AgentForm(self._roster, agent), self._show)

    async def action_mute(self) -> None:
        if agent := self._chosen:
            await self._change(self._roster.set_muted(agent, not agent.muted))

    def action_remove(self) -> None:
        async def remove(name: str, sure: bool | None) -> None:
            if sure:
                await self._change(self._roster.remove(name))

        if name := self._rows.chosen:
            question = f"Remove {name}, with its prompt, from your config? Its messages stay."
            self.app.push_screen(
                Confirm("Remove", question, "Remove", suggested=False), partial(remove, name)
            )

    async def _change(self, change: Awaitable[None]) -> None:
        try:
            await change
        except SwarmsRoomError as error:
            self._feedback.say(describe(error), "error")
        else:
            self._show(None)


class AgentForm(Dialog[str]):
    """Answers with the agent's name once it is saved."""

    DEFAULT_CSS = """
    AgentForm #box { width: 88; padding: 1 2 0 2; }
    AgentForm.-roomy .row { margin-bottom: 1; }
    AgentForm TextArea { height: 6; margin: 1 0; padding: 0; }
    AgentForm.-roomy TextArea { height: 10; margin: 0; }
    AgentForm .row.-prompt .label { margin-top: 1; }
    AgentForm.-roomy .row.-prompt .label { margin-top: 0; }
    AgentForm Feedback { min-height: 2; }
    AgentForm .buttons { margin: 0 0 1 0; }
    """
    BINDINGS = [Binding("ctrl+s", "save", priority=True)]
    AUTO_FOCUS = "Input"

    def __init__(self, roster: Roster, agent: AgentConfig | None) -> None:
        title = f"Edit {agent.agent_name}" if agent else "Add an agent"
        super().__init__(title, "Tab next field · ^S saves · Esc cancels")
        self._roster, self._agent = roster, agent
        self._boxes: dict[str, Input | TextArea] = {}
        for key, (_, hint) in _BLANKS.items():
            value = getattr(agent, key, None)
            text = "" if value is None else printable(str(value))
            if key == "system_prompt":
                self._boxes[key] = TextArea(text, compact=True, highlight_cursor_line=False, placeholder=hint)
            else:
                self._boxes[key] = line_input(text, hint)
        self._opening = self._typed()
        self._feedback = Feedback()

    def body(self) -> Iterable[Widget]:
        for key, box in self._boxes.items():
            yield field(_BLANKS[key][0], box).set_class(isinstance(box, TextArea), "-prompt")
        yield self._feedback
        yield Horizontal(button("Cancel", "close"), button("Save", "save", primary=True), classes="buttons")

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.height >= 34, "-roomy")

    def _typed(self) -> dict[str, str]:
        return {key: box.value if isinstance(box, Input) else box.text for key, box in self._boxes.items()}

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        await self.run_action(str(event.button.id))

    @on(Input.Submitted)
    async def action_save(self) -> None:
        # Only what was edited: a field cannot show every value of the file exactly.
        edited = {key: text for key, text in self._typed().items() if text != self._opening[key]}
        try:
            self.answer(await self._roster.save(self._agent, edited))
        except SwarmsRoomError as error:
            key, _, cause = describe(error).partition(": ")
            self._feedback.say(f"{_BLANKS[key][0]}: {cause}" if key in _BLANKS else describe(error), "error")
            if key in _BLANKS:
                self.set_focus(self._boxes[key])

    def action_close(self) -> None:
        if self._typed() == self._opening:
            self.answer(None)
            return

        def discard(sure: bool | None) -> None:
            if sure:
                self.answer(None)

        question = Confirm("Unsaved changes", "Discard what you changed?", "Discard", suggested=False)
        self.app.push_screen(question, discard)
