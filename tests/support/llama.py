"""A real language model: llama.cpp's server with SmolLM2-135M-Instruct."""

import contextlib
import subprocess
from dataclasses import dataclass

import httpx
import pytest

from tests.support.services import SERVICES, eventually, free_port, require


@dataclass(frozen=True)
class Llama:
    base_url: str
    model_name: str = "openai/smol"
    window: int = 2048


@contextlib.contextmanager
def running_llama():
    server, weights = SERVICES / "llama/bin/llama-server", SERVICES / "smollm2-135m-instruct.gguf"
    require(server.exists() and weights.exists(), "llama.cpp and SmolLM2-135M-Instruct")
    port = free_port()
    command = [server, "--model", weights, "--host", "127.0.0.1", "--port", port]
    # A model this small can ramble until its window is full, so replies are capped.
    command += ["--ctx-size", Llama.window, "--n-predict", 64, "--parallel", 1, "--threads", 1, "--seed", 1]
    process = subprocess.Popen(map(str, command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def is_ready():
        assert process.poll() is None, f"llama-server ended with status {process.returncode}"
        with contextlib.suppress(httpx.TransportError):
            return client.get(f"http://127.0.0.1:{port}/health").is_success

    try:
        with httpx.Client() as client:
            eventually(is_ready, seconds=120)
        yield Llama(f"http://127.0.0.1:{port}/v1")
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def llama():
    with running_llama() as server:
        yield server
