from contextlib import ExitStack

import pytest

from swarms_room import AgentMailChannel, SmtpChannel, open_store
from tests.support.fake_agentmail import API_KEY, FakeAgentMail
from tests.support.mail_rig import PASSWORD, MailRig


@pytest.fixture(autouse=True)
def secrets(home, monkeypatch):
    monkeypatch.delenv("SMTP_USERNAME", raising=False)
    monkeypatch.setenv("SMTP_PASSWORD", PASSWORD)
    monkeypatch.setenv("AGENTMAIL_API_KEY", API_KEY)


@pytest.fixture
def closing():
    """Closes what it is given when the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture(scope="session")
def rig():
    with MailRig() as rig:
        yield rig


@pytest.fixture
def bot(rig):
    return rig.new_user("bot")


@pytest.fixture
def ann(rig):
    return rig.new_user("ann")


@pytest.fixture
def smtp(rig, bot, ann, closing):
    """Makes a channel on the bot's mailbox, as another process would."""
    return lambda **changes: closing(SmtpChannel(**{**rig.account(bot), "to": ann, **changes}))


@pytest.fixture
def service():
    with FakeAgentMail() as service:
        yield service


@pytest.fixture
def agentmail(service, closing):
    return lambda **changes: closing(
        AgentMailChannel(**{**service.account, "to": "ann@example.test", **changes})
    )


@pytest.fixture
def store_on(closing):
    return lambda uri, account: closing(open_store(uri, accounts={"work": account}))
