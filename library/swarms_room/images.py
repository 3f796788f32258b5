"""Images for a model to look at. They go into requests, and never into a room."""

import os
from collections.abc import Sequence
from pathlib import Path
lazy import base64

from .errors import InputError, LimitError

Image = str | os.PathLike[str]
"""A file, or an http, https or data URL."""

MAX_IMAGE_BYTES = 20_000_000
_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}


def load_images(img: Image | None, imgs: Sequence[Image] | None = None) -> list[str]:
    """Each image as a URL."""
    if isinstance(imgs, str):
        raise InputError("Give imgs as a list, or one image as img.")
    images = [image for image in (img, *(imgs or ())) if image]
    for image in images:
        if not isinstance(image, str | os.PathLike):
            raise InputError(f"An image must be a file's path or a URL, not {type(image).__name__}.")
    return [_as_url(os.fspath(image)) for image in images]


def _as_url(image: str) -> str:
    if image.startswith(("http://", "https://", "data:")):
        return image
    path = Path(image)
    if not (kind := _TYPES.get(path.suffix.lower())):
        raise InputError(
            f"The image {image[:200]!r} must be a URL or a file that ends in {', '.join(_TYPES)}."
        )
    try:
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise LimitError(f"The image {image!r} is over the limit of {MAX_IMAGE_BYTES:,} bytes.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"The image {image!r} cannot be read: {error.strerror}.") from None
    if not data:
        raise InputError(f"The image {image!r} is empty.")
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
