"""Import litellm quietly and offline. That takes seconds, so nothing does it before a model is needed."""

import asyncio
import importlib
import logging
import os
import threading
import warnings
from typing import Any

from ..errors import ModelError

_SWITCHES = {
    "LITELLM_MODE": "PRODUCTION",  # or it loads whichever .env file it finds
    "LITELLM_OFFLINE_MODE": "true",  # or it downloads price lists, header lists and tokenizers
}

_lock = threading.Lock()
_litellm: Any = None


def load() -> Any:
    """The litellm module, ready for use. This blocks."""
    global _litellm
    with _lock:
        if _litellm is None:
            _litellm = _import_litellm()
    return _litellm


async def loaded() -> Any:
    return _litellm or await asyncio.to_thread(load)


def _import_litellm() -> Any:
    for name, value in _SWITCHES.items():
        os.environ.setdefault(name, value)
    try:
        litellm: Any = importlib.import_module("litellm")
    except ImportError as error:
        raise ModelError(f"litellm cannot be loaded ({error}). Install swarms-tui again.") from None
    litellm.suppress_debug_info = True
    warnings.filterwarnings("ignore", "Pydantic serializer warnings|.* TypedDict class 'ChatCompletion")
    if "LITELLM_LOG" not in os.environ:
        _silence_loggers()
    # Left to itself, this loads on the event loop during the first call.
    importlib.import_module("openai.resources.chat")
    return litellm


def _silence_loggers() -> None:
    """Their records repeat what we raise, and may quote a key that the provider echoed."""
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logger = logging.getLogger(name)
        logger.handlers = [logging.NullHandler()]
        logger.propagate = False
