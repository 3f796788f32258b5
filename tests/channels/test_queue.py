import multiprocessing
import queue
import threading

import pytest

from swarms_room import Message, QueueChannel, new_id, open_channel, open_store
from swarms_room.testing import ChannelContract
from tests.support.services import eventually


class TestQueue(ChannelContract):
    holds_ids = shares_live = True

    @pytest.fixture
    def open_room(self):
        return open_store(f"memory://{new_id()}").channel


def test_a_consumer_gets_every_post_and_ends_at_close():
    channel = QueueChannel()

    def produce():
        for number in range(100):
            channel.post("Ana", number)
        channel.close()

    threading.Thread(target=produce).start()
    assert list(channel) == [{"agent_name": "Ana", "content": str(number)} for number in range(100)]
    assert len(channel.messages()) == 100
    assert channel.wait(timeout=0.01) is None


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_processes_share_the_queue_alone(method):
    context = multiprocessing.get_context(method)
    channel = QueueChannel(context.Queue())
    child = context.Process(target=channel.post, args=("Child", "hello"))
    child.start()
    assert channel.wait(timeout=60) == {"agent_name": "Child", "content": "hello"}
    child.join()
    assert channel.messages() == []


def test_clear_drops_waiting_messages_but_not_a_close():
    channel = QueueChannel()
    channel.post("Ana", "gone")
    channel.close()
    channel.clear()
    assert list(channel.queue.queue) == [None]


def test_a_retried_post_is_queued_once():
    channel = QueueChannel()
    channel.append_many([Message("Ana", "hello", id="same")] * 2)
    assert channel.queue.qsize() == 1


def test_a_poster_blocked_by_a_full_queue_does_not_block_readers():
    channel = QueueChannel(queue.Queue(maxsize=1))
    channel.post("Ana", "a")
    poster = threading.Thread(target=channel.post, args=("Ana", "b"))
    poster.start()
    eventually(lambda: len(channel.messages()) == 2)
    assert [channel.wait()["content"], channel.wait()["content"]] == ["a", "b"]
    poster.join()


def test_one_memory_address_is_one_room_for_the_whole_process():
    address = f"memory://{new_id()}"
    store, woken = open_store(address), threading.Event()
    store.watch(woken.set)
    store.channel("empty")
    open_channel(f"{address}#news").post("Ana", "hello")
    assert woken.is_set()
    assert [room.name for room in store.rooms()] == ["news"]
    assert open_channel(address, "news").wait(0) == {"agent_name": "Ana", "content": "hello"}
    assert open_store(f"memory://{new_id()}").rooms() == []


def test_memory_records_are_added_once_and_removed():
    records = open_store(f"memory://{new_id()}").records
    assert [records.add("key", "a"), records.add("key", "b"), records.all()] == [True, False, {"key": "a"}]
    assert [records.remove("key"), records.remove("key"), records.all()] == [True, False, {}]
