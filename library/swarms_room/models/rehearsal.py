"""Doing ahead of time what litellm would otherwise do during the first real call."""

from contextlib import suppress
from importlib import import_module

from . import litellm_loader
from .base import Endpoint, Request
from .litellm_model import LiteLLMModel

_MODEL = "gpt-5.4"


async def rehearse(model: LiteLLMModel) -> None:
    """Nothing is sent. A failure here costs only time, and the first call reports it."""
    with suppress(Exception):
        litellm = litellm_loader.load()
        turns = [{"role": "user", "content": "Ready?"}]
        request = Request(Endpoint(_MODEL, api_key="none"), turns, extra={"mock_response": "Yes."})
        await model.complete(request, lambda text: None)
        # A mocked call stops short of these, which take a tenth of a second together.
        litellm.get_supported_openai_params(_MODEL)
        import_module("openai.types.chat").ChatCompletionChunk.model_rebuild()
        import_module("litellm.llms.custom_httpx.http_handler").get_ssl_configuration()
        import_module("litellm._service_logger")
