"""Rooms that people and LLM agents share: channels, agents and the patterns that drive them.

The public names are listed in `__init__.pyi`. Each is imported on first use, so a script that
only posts to SQLite never loads a model client or an HTTP stack.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
