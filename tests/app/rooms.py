"""What the tests of dialogs put into rooms, and read back."""

from swarms_room import Message, open_channel


def fill(uri, *posts):
    """Each post is a `Message`, or a speaker and a text."""
    with open_channel(str(uri)) as room:
        room.append_many([post if isinstance(post, Message) else Message(*post) for post in posts])


def stored(uri):
    with open_channel(str(uri)) as room:
        return list(room.scan())


def texts(uri):
    return [message.content for message in stored(uri)]
