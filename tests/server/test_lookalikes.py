import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_room.lookalikes import skeleton

SAME = {
    "Ana": [
        "ANA",
        "\u0410n\u0430",
        "\u0391na",
        "Ａｎａ",
        "A\u200bna",
        "Ana\u3164",
        "Ana\u2800",
        "Ána",
        "𝐀𝐧𝐚",
    ],
    "Alice": ["ALICE", "AIice", "A1ice", "Al\u0131ce", "\u202eAlice", "Alice\U000e0041", "Alice\u17b4"],
    "Bo Li": ["B0 Li", "\u0412\u043e Li", "Bo  Li", "Bo\u00a0Li", "BoLi"],
    "Tom": ["Torn", "\u0422\u041e\u041c"],
    "José": ["Jose\u0301"],
}


@pytest.mark.parametrize("name", SAME)
def test_names_that_look_alike_share_a_skeleton(name):
    assert {other: skeleton(other) for other in SAME[name]} == dict.fromkeys(SAME[name], skeleton(name))


def test_names_that_a_reader_tells_apart_do_not():
    names = ["Ana", "Anna", "Eva", "Ena", "Agent 1", "Agent 2", "研究员", "分析师", "राम", "रीमा", "🚀", "😀"]
    assert len({skeleton(name) for name in names}) == len(names)


@given(st.text("abIl1 éЖω世", max_size=12), st.integers(0, 12), st.sampled_from("\u200b\u200d\ufeff\u00ad"))
def test_an_invisible_character_changes_nothing(name, place, invisible):
    assert skeleton(name[:place] + invisible + name[place:]) == skeleton(name)


def test_text_that_is_not_valid_unicode_has_a_skeleton():
    assert skeleton("Ana\ud800").startswith(skeleton("Ana"))
