import uuid

import pytest

from tests.support.server import Server, server  # noqa: F401


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    """One server for the tests that neither stop it nor look at its list of rooms."""
    with Server(tmp_path_factory.mktemp("shared"), None, "--heartbeat", 0.5) as running:
        yield running


@pytest.fixture
def room():
    return f"room-{uuid.uuid4().hex[:8]}"
