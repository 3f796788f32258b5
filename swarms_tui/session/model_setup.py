"""The default model as the set-up dialog holds it: where it can come from, trying it, and saving it."""

import asyncio
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from swarms_room import Endpoint, InputError, Model, Request

from ..config import Config, agent_config, set_value
from ..providers import LOCAL_SERVERS, PROVIDERS, Provider, list_models, provider_of

SPARE_VARIABLE = "SWARMS_TUI_MODEL_KEY"
"""For a pasted key that has no variable of its own."""

_TEST_SECONDS = 60.0
_TEST_TOKENS = 16


@dataclass(frozen=True, slots=True)
class ModelSetting:
    model_name: str = ""
    base_url: str = ""
    key_variable: str = ""
    pasted_key: str = field(default="", repr=False)

    @property
    def variable(self) -> str:
        return self.key_variable or (SPARE_VARIABLE if self.pasted_key else "")

    @property
    def key(self) -> str:
        return self.pasted_key or os.environ.get(self.variable, "").strip()

    def check(self) -> None:
        """Raises `InputError` with the first thing that is wrong."""
        if not self.model_name:
            raise InputError("Name a model.")
        self.check_address()
        self.check_key()
        provider = None if self.base_url else provider_of(self.model_name)
        owner = next((other for other in PROVIDERS if self.variable in other.key_envs), provider)
        if owner and owner is not provider and not self.base_url and (provider or "/" in self.model_name):
            raise InputError(f"{self.variable} is for {owner.label}, and {self.model_name} is not theirs.")
        if provider and not (self.variable or provider.key_env):
            raise InputError(f"{self.model_name} needs a key. Paste one, or export {provider.key_envs[0]}.")
        if self.variable and not self.key:
            raise InputError(f"{self.variable} is not set. Paste a key, or export it and start again.")

    def check_key(self) -> None:
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError("The key holds a character that no key has. Copy it again.")

    def check_address(self) -> None:
        for key, label, value in (
            ("llm_base_url", "Base URL", self.base_url),
            ("api_key_env", "Key variable", self.variable),
        ):
            try:
                agent_config(agent_name="Agent", **{key: value or None})
            except InputError as error:
                raise InputError(label + str(error).removeprefix(key)) from None


@dataclass(frozen=True, slots=True)
class Source:
    label: str
    setting: ModelSetting
    provider: Provider | None = None
    is_local: bool = False


def sources(config: Config) -> list[Source]:
    """What is in use comes first, and then the providers whose keys are at hand."""
    listed = [_from_provider(provider) for provider in sorted(PROVIDERS, key=lambda p: not p.key_env)]
    listed += [Source(s.label, ModelSetting(base_url=s.base_url), is_local=True) for s in LOCAL_SERVERS]
    listed.append(Source("Any other", ModelSetting()))
    if config.model_name:
        in_use = ModelSetting(config.model_name, config.llm_base_url or "", config.api_key_env or "")
        if not (in_use.base_url or in_use.key_variable) and (provider := provider_of(in_use.model_name)):
            in_use = replace(in_use, key_variable=_from_provider(provider).setting.key_variable)
        listed.insert(0, Source("In use", in_use))
    return listed


def _from_provider(provider: Provider) -> Source:
    # A key in one of the other variables may not be a plain key, and is left for litellm to find.
    usual = provider.key_envs[0]
    variable = usual if provider.key_env in (None, usual) else ""
    return Source(provider.label, ModelSetting(provider.default_model, key_variable=variable), provider)


async def try_model(model: Model, setting: ModelSetting) -> str:
    """Make one tiny call, and say how it went. Raises if it failed."""
    setting.check()
    request = Request(
        Endpoint(setting.model_name, setting.base_url or None, setting.key or None),
        [{"role": "user", "content": "Reply with one word: ready"}],
        max_tokens=_TEST_TOKENS,
        timeout=_TEST_SECONDS,
    )
    await model.complete(request)
    return f"{setting.model_name} answered."


async def server_models(setting: ModelSetting) -> list[str]:
    setting.check_address()
    setting.check_key()
    if names := await asyncio.to_thread(list_models, setting.base_url, setting.key):
        return names
    raise InputError("The server has no models. Load one there first.")


def save_model(path: Path | None, setting: ModelSetting) -> Config:
    """Blocks. A pasted key goes into this process's environment, and only its variable into the file."""
    setting.check()
    # The old key goes first, so that a failure midway cannot leave it pointing at the new server.
    set_value(path, "api_key_env", None)
    set_value(path, "llm_base_url", setting.base_url or None)
    set_value(path, "model_name", setting.model_name)
    config = set_value(path, "api_key_env", setting.variable or None)
    if setting.pasted_key:
        os.environ[setting.variable] = setting.pasted_key
    return config
