from tests.support.fake_model import fake_model  # noqa: F401
from tests.support.llama import llama  # noqa: F401
