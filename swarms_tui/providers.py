"""Where a model can come from: providers with a key in the environment, and servers on this machine."""

import os
from dataclasses import dataclass

lazy import httpx

from swarms_room import ModelError, ModelUnavailable


@dataclass(frozen=True, slots=True)
class Provider:
    label: str
    key_envs: tuple[str, ...]
    """The variables that litellm reads its key from, the usual one first."""
    default_model: str
    model_prefixes: tuple[str, ...]

    @property
    def key_env(self) -> str | None:
        """The variable that holds its key now, if any."""
        return next((name for name in self.key_envs if os.environ.get(name, "").strip()), None)


PROVIDERS = (
    Provider("OpenAI", ("OPENAI_API_KEY",), "gpt-5.4", ("openai/", "gpt-")),
    Provider(
        "Anthropic",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        "claude-sonnet-5",
        ("anthropic/", "claude-"),
    ),
    Provider(
        "Google Gemini", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "gemini/gemini-flash-latest", ("gemini/",)
    ),
    Provider("Mistral", ("MISTRAL_API_KEY",), "mistral/mistral-large-latest", ("mistral/",)),
    Provider("Groq", ("GROQ_API_KEY",), "groq/openai/gpt-oss-120b", ("groq/",)),
    Provider("DeepSeek", ("DEEPSEEK_API_KEY",), "deepseek/deepseek-flash", ("deepseek/",)),
    Provider("xAI", ("XAI_API_KEY",), "xai/grok-4.7", ("xai/",)),
    Provider("Cerebras", ("CEREBRAS_API_KEY",), "cerebras/gpt-oss-120b", ("cerebras/",)),
    Provider(
        "OpenRouter", ("OPENROUTER_API_KEY", "OR_API_KEY"), "openrouter/openai/gpt-6.2-sol", ("openrouter/",)
    ),
)


@dataclass(frozen=True, slots=True)
class LocalServer:
    label: str
    base_url: str


LOCAL_SERVERS = (
    LocalServer("Ollama", "http://127.0.0.1:11434/v1"),
    LocalServer("llama.cpp", "http://127.0.0.1:8080/v1"),
    LocalServer("LM Studio", "http://127.0.0.1:1234/v1"),
)


def providers_with_keys() -> list[Provider]:
    return [provider for provider in PROVIDERS if provider.key_env]


def provider_of(model_name: str) -> Provider | None:
    return next((provider for provider in PROVIDERS if model_name.startswith(provider.model_prefixes)), None)


def list_models(base_url: str, key: str = "", timeout: float = 5.0) -> list[str]:
    """Ask an OpenAI-style server for its models, as values for `model_name`. Blocks."""
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        response = httpx.get(
            f"{base_url.rstrip('/')}/models", headers=headers, timeout=timeout, trust_env=False
        )
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise ModelUnavailable(f"No answer from {base_url} ({error}). Is the server running?") from None
    if not response.is_success:
        raise ModelError(f"{base_url} answered {response.status_code} when asked for its models.")
    try:
        # Ollama sends null when it has no models.
        return [f"openai/{model['id']}" for model in response.json()["data"] or []]
    except ValueError, KeyError, TypeError:
        raise ModelError(f"{base_url} sent no list of models. The URL usually ends in /v1.") from None
