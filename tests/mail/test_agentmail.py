"""`AgentMailChannel` on a fake of the service, and the official SDK on the same fake."""

import time

import pytest

from swarms_room import ChannelRefused, ChannelUnavailable, InputError, Message, StoreNotFound
from tests.support.fake_agentmail import API_KEY, FOOTER, HANG_UP, INBOX
from tests.support.services import free_port

ANN = "ann@example.test"


def shown(channel):
    return [(message.agent_name, message.content) for message in channel.scan()]


@pytest.fixture
def room(agentmail):
    room = agentmail(subject="Plans")
    room.post("Writer", "first")
    return room


def test_the_official_sdk_accepts_the_fake_and_its_posts_are_read(service, agentmail):
    import pydantic
    from agentmail import AgentMail, AgentMailEnvironment
    from agentmail.errors import NotFoundError

    environment = AgentMailEnvironment(http=service.base_url, websockets=service.base_url)
    inboxes = AgentMail(api_key=API_KEY, environment=environment).inboxes
    headers = {"X-Swarms-Agent": "Writer", "X-Swarms-Length": "5"}
    post = {"to": ANN, "text": "first", "headers": headers}
    sent = inboxes.messages.send(INBOX, subject="Plans", labels=["a"], idempotency_key="k", **post)
    assert inboxes.messages.send(INBOX, subject="Plans", labels=["a"], idempotency_key="k", **post) == sent
    service.receive(sent.thread_id, ANN, "Yes", message_id="<plain@example.test>")
    inboxes.messages.reply(INBOX, "<plain@example.test>", **{**post, "text": "third"})

    listed = inboxes.threads.list(INBOX, labels=["a"], include_spam=True)
    newest = inboxes.threads.get(INBOX, sent.thread_id, limit=2)
    oldest = inboxes.threads.get(INBOX, sent.thread_id, limit=2, page_token=newest.next_page_token)
    assert [mail.text[:3] for mail in oldest.messages + newest.messages] == ["fir", "Yes", "thi"]
    assert [thread.message_count for thread in listed.threads] == [3]
    for answer in (sent, listed, newest):  # the SDK itself does not check what it is given
        pydantic.TypeAdapter(type(answer)).validate_python(
            answer.model_dump(by_alias=True, exclude_none=True)
        )
    assert shown(agentmail(thread_id=sent.thread_id)) == [
        ("Writer", "first"),
        (ANN, "Yes"),
        ("Writer", "third"),
    ]

    inboxes.threads.delete(INBOX, sent.thread_id)
    with pytest.raises(NotFoundError):
        inboxes.threads.get(INBOX, sent.thread_id)


def test_posts_make_one_thread_with_the_headers_of_swarms(room, service, agentmail):
    agentmail(thread_id=room.thread_id, to=[]).post("Critic", "né")
    assert {mail["thread_id"] for mail in service.mails} == {room.thread_id}
    second = service.mails[1]
    assert (second["to"], second["text"].startswith("né" + FOOTER)) == ([ANN], True)
    assert (second["headers"]["X-Swarms-Agent"], second["headers"]["X-Swarms-Length"]) == ("Critic", "2")
    room.clear()
    assert (room.thread_id, room.messages(), service.mails) == (None, [], [])


def test_replies_show_by_arrival_and_only_correspondents_wake_agents(room, service):
    ours = service.mails[0]
    cases = [
        (f"Ann <{ANN}>", "Yes\n\n> first", {"timestamp": "1990-01-01T00:00:00Z"}, (ANN, "Yes", False)),
        (ANN, None, {"html": "<p>Ja</p><blockquote>first</blockquote>"}, (ANN, "Ja", False)),
        (ANN, "Away", {"headers": {"auto-submitted": "auto-replied"}}, (ANN, "Away", True)),
        (ANN, "Pay", {"labels": ["received", "unauthenticated"]}, (f"{ANN} (unverified)", "Pay", True)),
        ("eve@evil.test", "Hi", {"headers": {"From": ANN}}, ("eve@evil.test", "Hi", True)),
        (INBOX, "Fake", {key: ours[key] for key in ("headers", "message_id")}, (INBOX, "Fake", True)),
    ]
    for sender, text, fields, _ in cases:
        service.receive(room.thread_id, sender, text, **fields)
        room.messages()
    service.receive(
        room.thread_id, INBOX, ours["text"], message_id=ours["message_id"], headers=ours["headers"]
    )
    found = [(message.agent_name, message.content, message.quiet) for message in room.scan()]
    assert found == [("Writer", "first", False), *(expected for *_, expected in cases)]


def test_a_post_whose_headers_were_lost_wakes_nobody(room, service, agentmail):
    service.mails[0]["headers"] = None
    (message,) = agentmail(thread_id=room.thread_id).page().messages
    assert (message.agent_name, message.quiet) == (INBOX, True)


def test_a_long_thread_is_paged_once_and_then_only_its_news(room, service):
    for number in range(250):
        service.receive(room.thread_id, ANN, str(number))
    assert [text for _, text in shown(room)] == ["first", *map(str, range(250))]
    service.bodies_served = 0
    service.receive(room.thread_id, ANN, "news")
    assert shown(room)[-1] == (ANN, "news")
    assert service.bodies_served <= 4
    del service.mails[100]
    service.receive(room.thread_id, ANN, "in place of a deleted one")
    assert len(room.messages()) == len(service.mails) == 252


def test_a_post_shows_at_once_and_once_though_the_service_lags(service, agentmail):
    service.lagging = True
    room = agentmail()
    for text in "ab":
        room.post("Writer", text)
    cursor = room.page().cursor
    assert shown(room) == [("Writer", "a"), ("Writer", "b")]
    service.hidden.clear()
    assert (len(room.messages()), room.page().cursor) == (2, cursor)
    assert len({mail["thread_id"] for mail in service.mails}) == 1


@pytest.mark.parametrize("first_post", [True, False])
def test_lost_answers_never_send_twice(service, agentmail, first_post):
    room = agentmail()
    if not first_post:
        room.post("Writer", "first")
    service.lagging, service.faults, message = True, [HANG_UP] * 3, Message("Writer", "once", "id-1")
    with pytest.raises(ChannelUnavailable, match="Cannot reach AgentMail"):
        room.append(message)
    room.append(message)
    assert len(service.mails) == len(room.messages()) == (1 if first_post else 2)


def test_a_retry_from_another_process_waits_for_the_first_mail_to_show(room, service, agentmail):
    service.lagging, message = True, Message("Writer", "once", "id-1")
    stored = room.append(message)
    other = agentmail(thread_id=room.thread_id)
    with pytest.raises(ChannelUnavailable, match="409"):
        other.append(message)
    service.hidden.clear()
    assert (other.append(message), len(service.mails)) == (stored, 2)


def test_a_short_retry_after_is_waited_out_and_a_long_one_is_passed_on(room, service):
    service.faults = [(429, {"Retry-After": "0.5"}), (503, {})]
    started = time.monotonic()
    room.post("Writer", "second")
    assert (time.monotonic() - started >= 0.5, len(service.mails)) == (True, 2)
    service.faults = [(429, {"Retry-After": "600"})]
    with pytest.raises(ChannelUnavailable) as raised:
        room.post("Writer", "third")
    assert raised.value.retry_after == 600
    service.requests.clear()
    with pytest.raises(ChannelUnavailable, match="asked for a pause"):
        room.messages()
    assert service.requests == []


def test_failures_name_their_cause_and_no_secret(service, agentmail):
    wrong = agentmail(api_key="am_wrong_key")
    with pytest.raises(ChannelRefused, match="check the API key") as raised:
        wrong.post("Writer", "first")
    assert "am_wrong_key" not in f"{raised.value} {wrong!r} {vars(wrong)}"
    with pytest.raises(StoreNotFound, match=r"no inbox other@agentmail\.test"):
        agentmail(inbox_id="other@agentmail.test", thread_id="thread-1").messages()
    with pytest.raises(ChannelUnavailable):
        agentmail(base_url=f"http://127.0.0.1:{free_port()}").post("Writer", "first")
    service.faults = [(403, {})]
    with pytest.raises(ChannelRefused, match="403"):
        agentmail().post("Writer", "first")
    for changes in ({"api_key": "am_key\nX: y"}, {"base_url": "https://me:am_key@127.0.0.1"}):
        with pytest.raises(InputError) as raised:
            agentmail(**changes)
        assert "am_key" not in str(raised.value)
