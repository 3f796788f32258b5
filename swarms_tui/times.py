"""Times as lists show them."""

import time

_UNITS = ((365 * 86400, "y"), (7 * 86400, "w"), (86400, "d"), (3600, "h"), (60, "m"))


def ago(moment: float | None) -> str:
    """`now`, `5m`, `3d`; nothing for a time that is unknown."""
    if moment is None:
        return ""
    seconds = time.time() - moment
    return next((f"{int(seconds // size)}{unit}" for size, unit in _UNITS if seconds >= size), "now")
