"""Setting up the default model: a provider, a server on this machine, or anything that litellm knows."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress

from textual import on
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Button, Input, OptionList

from swarms_room import InputError, SwarmsRoomError, describe, printable_line

from ..session.model_setup import SPARE_VARIABLE, ModelSetting, Source, server_models
from .dialogs import Choice, Dialog, Picker, button, field, line_input
from .parts import Feedback, Item, Rows

_PASTE_NOTE = (
    "A pasted key is used for this launch only, and is never stored or shown. "
    "For the next launch, export {variable} in your shell."
)


class Setup(Dialog[ModelSetting]):
    """Answers with the setting once it is saved."""

    DEFAULT_CSS = """
    Setup #box { width: 92; padding: 1 1 0 1; }
    Setup #columns { height: 14; }
    Setup Rows { width: 23; height: 100%; }
    Setup #form { padding: 0 1 0 2; }
    Setup .row { margin-bottom: 1; }
    Setup #verdict { min-height: 2; margin: 1 1 0 1; }
    Setup .buttons { margin: 0 1 1 0; }
    """
    BINDINGS = [Binding("ctrl+t", "test", priority=True), Binding("ctrl+l", "list_models", priority=True)]
    AUTO_FOCUS = "Rows"

    def __init__(
        self,
        sources: Sequence[Source],
        test: Callable[[ModelSetting], Awaitable[str]],
        save: Callable[[ModelSetting], Awaitable[None]],
    ) -> None:
        super().__init__("Set up a model", "↑↓ choose · Enter goes on · ^T tests · Esc cancels")
        self._sources, self._source = sources, sources[0]
        self._test, self._save = test, save
        self._rows: Rows[Source] = Rows()
        self._model = line_input()
        self._url = line_input(hint="http://host:port/v1")
        self._variable = line_input(hint="If it needs a key")
        self._key = line_input(hint="For this launch only", password=True)
        self._url_row = field("Base URL", self._url)
        self._advice, self._verdict = Feedback(), Feedback(id="verdict")
        self._list_button, self._save_button = (
            button("List models", "list"),
            button("Save", "save", primary=True),
        )

    def body(self) -> Iterable[Widget]:
        form = Vertical(
            field("Model", self._model),
            self._url_row,
            field("Key variable", self._variable),
            field("Paste a key", self._key),
            self._advice,
            id="form",
        )
        yield Horizontal(self._rows, form, id="columns")
        yield self._verdict
        yield Horizontal(self._list_button, button("Test", "test"), self._save_button, classes="buttons")

    def on_mount(self) -> None:
        ink, items = self.ink, []
        for source in self._sources:
            has_key = source.provider and source.provider.key_env
            tag = ink("✓ key", "success") if has_key else ink("local" * source.is_local, "muted")
            items.append(Item(source, ink(source.label), tag))
        self._rows.show(items)
        self._fill()

    @property
    def _setting(self) -> ModelSetting:
        return ModelSetting(
            *(box.value.strip() for box in (self._model, self._url, self._variable, self._key))
        )

    @on(OptionList.OptionHighlighted)
    def _follow_list(self) -> None:
        if (source := self._rows.chosen) and source is not self._source:
            self._source = source
            self._fill()

    def _fill(self) -> None:
        source, setting = self._source, self._source.setting
        self._model.value = printable_line(setting.model_name)
        self._model.placeholder = "Its name on the server" if source.is_local else "provider/model"
        self._url.value = printable_line(setting.base_url)
        self._variable.value = setting.key_variable
        self._key.value = ""  # A key for one provider must not be sent to the next.
        self._url_row.display = bool(setting.base_url or not setting.model_name)
        self._on_change()

    @on(Input.Changed)
    def _on_change(self) -> None:
        self.workers.cancel_group(self, "call")
        self._verdict.say("")
        source, setting = self._source, self._setting
        self._list_button.display = bool(setting.base_url)
        found = setting.variable if setting.key else source.provider and source.provider.key_env
        if setting.pasted_key or (setting.variable and not found):
            # Someone may paste the key itself where its variable's name belongs.
            variable = SPARE_VARIABLE if not setting.key_variable else "the key's variable"
            with suppress(InputError):
                setting.check_address()
                variable = setting.variable or variable
            self._advice.say(_PASTE_NOTE.format(variable=variable))
        elif found:
            self._advice.say(
                f"The key is in {found}. Agents that name no model will use this one.", "success"
            )
        elif setting.model_name and setting.base_url:
            self._advice.say("Agents that name no model will use this one.")
        elif source.is_local:
            self._advice.say(
                f"Start {source.label}, then list its models (^L). Until then it is not contacted."
            )
        else:
            self._advice.say(
                "Any model that litellm knows, such as together_ai/MODEL, "
                "or any OpenAI-style server by its base URL."
            )

    @on(OptionList.OptionSelected)
    def _go_to_what_is_missing(self) -> None:
        self._follow_list()
        setting = self._setting
        if not setting.model_name:
            self.set_focus(self._list_button if setting.base_url else self._model)
        else:
            self.set_focus(self._key if setting.variable and not setting.key else self._save_button)

    @on(Button.Pressed, "#test")
    def action_test(self) -> None:
        async def test() -> None:
            self._verdict.say(f"✓ {await self._test(self._setting)} Save to use it.", "success")
            self.set_focus(self._save_button)

        self._call("Making one tiny call…", test)

    @on(Button.Pressed, "#list")
    def action_list_models(self) -> None:
        def use(name: str | None) -> None:
            if name:
                self._model.value = printable_line(name)
                self.set_focus(self._save_button)

        async def ask() -> None:
            names = await server_models(self._setting)
            self._verdict.say("")
            if len(names) == 1:
                use(names[0])
            else:
                self.app.push_screen(Picker("Models", [Choice(name, name) for name in names]), use)

        if self._setting.base_url:
            self._call("Asking the server…", ask)

    @on(Input.Submitted)
    @on(Button.Pressed, "#save")
    async def _on_save(self) -> None:
        setting = self._setting
        try:
            await self._save(setting)
        except (SwarmsRoomError, OSError) as error:
            self._verdict.say(f"✗ {describe(error)}", "error")
        else:
            self.answer(setting)

    def _call(self, doing: str, call: Callable[[], Awaitable[None]]) -> None:
        async def guarded() -> None:
            self._verdict.say(doing)
            try:
                await call()
            except SwarmsRoomError as error:
                self._verdict.say(f"✗ {describe(error)}", "error")

        self.run_worker(guarded, group="call", exclusive=True)  # type: ignore[arg-type]
