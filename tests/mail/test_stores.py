"""`smtp://work` and `agentmail://work`."""

import email
from types import SimpleNamespace

import pytest

from swarms_room import InputError, open_channel, open_store
from tests.support.mail_rig import reply


@pytest.fixture(params=["smtp", "agentmail"])
def medium(request, rig, bot, ann, service, store_on):
    def open_(rest=""):
        account = rig.account(bot) if request.param == "smtp" else service.account
        return store_on(f"{request.param}://work{rest}", account)

    def answer(name, text):
        if request.param == "smtp":
            rig.deliver(bot, reply(name, ann, text))
        else:
            threads = [mail["thread_id"] for mail in service.mails if f"swarms-room-{name}" in mail["labels"]]
            service.receive(threads[0] if name else "unrelated", ann, text)

    def mailed():
        if request.param == "smtp":
            return [email.message_from_bytes(mail)["To"] for mail in rig.delivered(ann)]
        return [", ".join(mail["to"]) for mail in service.mails if "sent" in mail["labels"]]

    return SimpleNamespace(scheme=request.param, open=open_, answer=answer, mailed=mailed)


def test_a_new_rooms_name_holds_before_its_first_post_after_it_and_after_a_restart(medium, ann):
    store = medium.open()
    assert ([field.key for field in store.room_fields], store.default_room) == (["to", "subject"], None)
    name, channel = store.new_room({"to": f"Ann <{ann}>", "subject": "Pläne für 2027"})
    assert store.channel(name) is channel
    assert (channel.messages(), store.rooms()) == ([], [])
    channel.post("Writer", "first")

    restarted = medium.open(store.room_uri(name).removeprefix(store.uri))
    assert [(room.name, room.title) for room in restarted.rooms()] == [(name, "Pläne für 2027")]
    restarted.channel(restarted.room).post("Critic", "second")
    assert [row["content"] for row in channel.messages()] == ["first", "second"]
    assert medium.mailed() == [ann, ann]


def test_rooms_are_the_threads_that_we_posted_in_and_a_reply_changes_the_version(medium, ann, service):
    store, service.largest_page = medium.open(), 5
    names = []
    for number in range(12):
        name, channel = store.new_room({"to": ann, "subject": f"Topic {number}"})
        channel.post("Writer", "first")
        names.append(name)
    medium.answer(None, "unrelated")
    reader = medium.open()
    before = {room.name: room for room in reader.rooms()}
    medium.answer(names[-1], "Yes")
    assert set(before) == set(names)
    assert [room.name for room in reader.rooms() if room.version != before[room.name].version] == names[-1:]
    assert set(medium.open().rooms()) == set(reader.rooms())
    store.channel(names[0]).clear()
    assert {room.name for room in reader.rooms()} == set(names[1:])


def test_an_address_can_start_a_thread_and_change_its_recipients(medium, rig, ann):
    bo = rig.new_user("bo+rooms")
    store = medium.open(f"?to={ann},{bo}&subject=C%2B%2B+launch%20plan")
    store.channel(store.room).post("Script", "first")
    assert store.uri == f"{medium.scheme}://work"
    assert [room.title for room in store.rooms()] == ["C++ launch plan"]
    narrowed = medium.open(f"?to={ann}" + store.room_uri(store.room).removeprefix(store.uri))
    narrowed.channel(narrowed.room).post("Script", "second")
    medium.open().channel(store.room).post("Script", "third")
    assert [" ".join(to.split()) for to in medium.mailed()] == [f"{ann}, {bo}", ann, ann]


def test_a_room_needs_recipients(medium):
    with pytest.raises(InputError, match="at least one recipient"):
        medium.open().new_room({"to": " ", "subject": "Plans"})
    with pytest.raises(InputError, match=r"\?to="):
        medium.open().channel("unknown@example.test").post("Writer", "first")


@pytest.mark.parametrize(
    "rest", ["me:hunter2@host", "me:hunter2", "me:hunter2#x@host", "work?password=hunter2"]
)
@pytest.mark.parametrize("scheme", ["smtp", "agentmail"])
def test_an_address_with_a_secret_is_refused_without_showing_it(scheme, rest):
    with pytest.raises(InputError, match="secrets in the environment") as raised:
        open_store(f"{scheme}://{rest}", accounts={"work": {}})
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("accounts", "words"),
    [
        ({}, r"Add \[accounts.work\]"),
        ({"works": {}}, "Did you mean 'works'"),
        ({"work": {}}, "needs inbox_id"),
        ({"work": {"inbox": "a@b.test"}}, "Did you mean 'inbox_id'"),
        ({"work": {"inbox_id": "a@b.test", "api_key_env": "UNSET_KEY"}}, "Set UNSET_KEY"),
        (
            {"work": {"inbox_id": "a@b.test", "api_key_env": "am_secret"}},
            r"variable that holds its API key\.$",
        ),
        ({"work": {"inbox_id": "a@b.test"}}, "Name one"),
    ],
)
def test_a_faulty_account_is_explained(accounts, words):
    with pytest.raises(InputError, match=words):
        open_channel("agentmail://work", accounts=accounts)
