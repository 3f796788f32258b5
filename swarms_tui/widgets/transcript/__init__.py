"""A room's messages on screen.

Text becomes `blocks`, a block becomes rows of `spans` (`prose`, `code`, `tables`), and `entries` put a
speaker beside them. The `window` holds the entries, the `viewport` picks the rows in sight, and the
`painter` gives those their colours.
"""

from .extract import code_blocks, links, unformatted
from .widget import Transcript

__all__ = ["Transcript", "code_blocks", "links", "unformatted"]
