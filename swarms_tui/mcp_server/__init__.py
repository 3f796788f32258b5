"""The rooms at one address, as tools for an MCP client."""

from .tools import make_server as make_server
from .visits import Visits as Visits
