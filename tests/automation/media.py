import pytest


def on(*media):
    """Run a test with its `place` on each of these media."""
    return pytest.mark.parametrize("place", media, indirect=True)
