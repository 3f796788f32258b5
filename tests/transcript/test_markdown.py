import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from swarms_room import printable
from swarms_tui.widgets.transcript import blocks, code_blocks, links
from swarms_tui.widgets.transcript.blocks import REACH, Blocks
from swarms_tui.widgets.transcript.body import block_rows

FAMILY = "👨\u200d👩\u200d👧\u200d👦"
PIECES = [
    *(
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        " ",
        "  ",
        "    ",
        "\t",
        "word",
        "two words ",
        "世界",
        FAMILY,
        "🇯🇵",
        "\u200d",
    ),
    *(
        "```",
        "```py\n",
        "\n```\n",
        "~~~",
        "- ",
        "1. ",
        "> ",
        "# ",
        "---",
        "|",
        "| a | b |\n",
        "|---|:-:|\n",
        "\\",
    ),
    *(
        "*",
        "**",
        "`",
        "~~",
        "[",
        "]",
        "](http://a.b)",
        "![",
        "<b>",
        "&#27;",
        "&#x202e;",
        "&#10;",
        "\x1b[2J",
        "\x9b",
    ),
    *("@Ana", "https://a.b/_c_", "\ufe0f", "\u0301", "❤", "\ud800"),
]
markdown = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([1, 1, 1, 2, 30])), max_size=60).map(
    lambda pieces: "".join(piece * times for piece, times in pieces)
)


def rows(text, width=60):
    return [row for block in Blocks(text).items for row in block_rows(block, width, "Ana")]


def lines(text, width=60):
    return ["".join(piece for piece, _ in row).rstrip() for row in rows(text, width)]


def with_role(text, role):
    return [piece for row in rows(text) for piece, roles in row if role in roles.split() and piece]


@settings(max_examples=300)
@given(markdown, st.lists(st.floats(0, 1), max_size=30), st.sampled_from([250, REACH]))
def test_streaming_at_any_split_equals_the_whole(text, splits, reach):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "REACH", reach)
        growing = Blocks()
        for split in [*sorted(splits), 1]:
            so_far = text[: round(split * len(text))]
            growing.update(so_far)
            assert growing.items == Blocks(so_far).items


@settings(max_examples=400)
@given(markdown, st.integers(12, 70), st.sampled_from([250, REACH]))
def test_any_text_fits_its_width_and_holds_no_control(text, width, reach):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "REACH", reach)
        shown = lines(text, width)
    for line in shown:
        assert cell_len(line) <= width
        assert line == printable(line)
        assert "\n" not in line and "\t" not in line
    assert "".join(shown).count("世") >= text.count("世")  # A table shown as records repeats its titles.


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("one\ntwo\n\n\n\nthree", ["one", "two", "", "three"]),
        ("def f():\n    return 1", ["def f():", "    return 1"]),
        ("# Title\n**bold** and `a*b*c`", ["Title", "bold and a*b*c"]),
        ("- a\n  - b\n\n- [x] c", ["• a", "  ◦ b", "", "• ☑ c"]),
        ("3. a\n7. b", ["3. a", "7. b"]),
        ("42.", ["42."]),
        ("```py title=a.py", [" " * 46 + "py title=a.py"]),
        ('[a](http://b.c "more")', ["a (http://b.c more)"]),
        ("a\u200db\u200d🚀", ["ab🚀"]),
        ("> a\n>\n> b", ["▎ a", "▎", "▎ b"]),
        ("<script>x</script> <!-- y -->", ["<script>x</script> <!-- y -->"]),
        ("[/INST] [bold]x[/tmp/x]", ["[/INST] [bold]x[/tmp/x]"]),
        ("[a]: http://b.c", ["[a]: http://b.c"]),
        ("[https://bank.example](http://evil.example)", ["https://bank.example (http://evil.example)"]),
        ("[http://a.b](http://a.b) <a@b.c>", ["http://a.b a@b.c"]),
        ("http://a.b/__init__.py", ["http://a.b/__init__.py"]),
        ("![cat](http://a.b/c.png)", ["[image: cat] (http://a.b/c.png)"]),
        ("a&#x202e;b&#27;[2J\rc", ["a‹U+202E›b�[2J␍c"]),
    ],
)
def test_markdown_is_drawn(source, expected):
    assert lines(source) == expected


def test_code_is_highlighted_and_wrapped_without_loss():
    code = "return " + " + ".join(f"'part {n}'" for n in range(30))
    source = f"```python\n{code}\n```"
    assert with_role(source, "code-keyword") == ["return "]
    drawn = [
        "".join(piece for piece, role in row[1:] if "filler" not in role) for row in rows(source, 30)[1:]
    ]
    assert "".join(drawn) == code


def test_a_list_goes_on_after_its_code_block():
    shown = lines("1. a\n    ```\n    x\n    ```\n    *b*\n2. c")
    assert [shown[0], *shown[2:]] == ["1. a", "     x", "    b", "2. c"]


def test_a_table_too_wide_for_columns_becomes_records():
    source = "|" + "heading|" * 9 + "\n" + "|-" * 9 + "|\n" + "".join(f"|value{n}" for n in range(9))
    assert lines(source, 30)[:9] == [f"heading: value{n}" for n in range(9)]


def test_short_rows_under_a_wide_header_do_not_multiply():
    assert len(lines("|a" * 500 + "\n" + "|-" * 500 + "\n" + "|x\n" * 500)) < 2000


def test_a_table_is_aligned_and_keeps_cells_that_have_no_heading():
    source = "| a | b |\n|---|--:|\n| x | 1 |\n| y\\|z | 100 | extra |"
    assert lines(source) == ["a   │   b │", "────┼─────┼──────", "x   │   1 │", "y|z │ 100 │ extra"]


@pytest.mark.parametrize("opening", ["> " * 500, "- " * 500, "> " * 12, "[" * 500, "*a " * 500])
def test_deep_nesting_loses_nothing(opening):
    assert "core" in "".join(lines(opening + "core", 24))


@pytest.mark.parametrize("unit", ["x", "世", FAMILY, "🇯🇵", "e\u0301", "❤\ufe0f"])
def test_a_long_word_breaks_only_between_characters(unit):
    shown = lines(unit * 5000, 31)
    assert sum(line.count(unit) for line in shown) == 5000
    assert max(map(cell_len, shown)) <= 31


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("```python\n", "item{} = 1\n"),
        ("", "- item{}\n"),
        ("- top\n", "    - item{}\n"),
        ("| a | b |\n|---|---|\n", "| item{} | x |\n"),
        ("", "item{} "),
        ("", "> item{}\n"),
    ],
)
def test_a_long_construct_grows_by_its_last_block_and_keeps_every_line(head, line):
    text = head + "".join(line.format(n) for n in range(2000))
    growing = Blocks(text)
    before = list(growing.items)
    growing.update(text + line.format("end"))
    assert growing.items[: len(before) - 1] == before[:-1]
    assert max(len(block.text) for block in growing.items) <= REACH
    shown = "\n".join(lines(text))
    assert re.findall(r"item(\d+)", shown) == [str(n) for n in range(2000)]
    assert not set(shown) & set("|`>-")


def test_highlighting_is_not_thrown_by_a_cut_near_a_docstring():
    function = 'def f():\n    """One.\n\n    Two.\n\n    Three.\n    """\n    return 1\n\n'
    assert with_role("```python\n" + function * 300, "code-keyword").count("return ") == 300


def test_only_whole_mentions_of_me_are_marked():
    assert with_role("@ana, @Ana-Maria @Anaïs x@Ana.org `@Ana` 你好@Ana好 @all", "mention") == [
        "@ana",
        "@Ana",
        "@all",
    ]


def test_code_blocks_come_back_as_written():
    long = "".join(f"\tline {n}\n" for n in range(2000))
    content = (
        f"a\n````md\n```\nx\n```\n````\n- ```\n  y\n  ```\n\n> ```\n> z\n> ```\n\n~~~\n{long}~~~\n```\nopen"
    )
    assert code_blocks(content) == ["```\nx\n```", "y", "z", long.removesuffix("\n"), "open"]


def test_links_are_only_web_and_mail():
    content = (
        "[a](https://a.b/x) (see http://c.d/e_(f)). <m@n.o> [b](file:///etc/passwd) [c](javascript:x) "
        "[d](ssh://h) https://a.b/x [https://shown.example](https://real.example)"
    )
    assert links(content) == ["https://a.b/x", "http://c.d/e_(f)", "mailto:m@n.o", "https://real.example"]


@given(markdown)
def test_links_of_any_text_are_plain_ascii(text):
    assert all(link.isascii() and link.isprintable() for link in links(text))
