"""Values from outside that are well-formed but absurd."""

import pytest

from swarms_room import Agent, InputError, Message, SequentialWorkflow
from swarms_room.backoff import parse_retry_after
from swarms_room.channels.paging import Listing


@pytest.mark.parametrize("header", ["inf", "1e999", "nan", "soon", "Mon, 01 Jan 99999 00:00:00 GMT"])
def test_a_retry_after_that_is_no_time_is_passed_over(header):
    assert parse_retry_after(header) is None


def test_a_cursor_of_thousands_of_digits_resets():
    assert Listing([Message("Ana", "Hello.")]).page(after="1" * 5000).reset


def test_bad_caps_are_refused_when_a_structure_is_made():
    with pytest.raises(InputError, match="Caps"):
        SequentialWorkflow([Agent("A")], caps={"calls": 1})
