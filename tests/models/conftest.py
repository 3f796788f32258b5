import asyncio

import pytest

from swarms_room import HelperModel, LiteLLMModel
from tests.support.fake_model import fake_model as fake_model
from tests.support.llama import llama as llama


@pytest.fixture(scope="session")
def shared_helper():
    helper = HelperModel()
    yield helper
    asyncio.run(helper.close())


@pytest.fixture(params=["in this process", "in a child"])
def model(request, shared_helper):
    return shared_helper if request.param == "in a child" else LiteLLMModel()
