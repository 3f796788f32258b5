"""The room server: any store, behind tokens, over HTTP."""

from .app import RoomServer
from .limits import Limits
from .tokens import Token, Tokens

__all__ = ["Limits", "RoomServer", "Token", "Tokens"]
