import re
from pathlib import Path

import pytest
from textual.color import Color

from swarms_room import InputError
from swarms_tui.theming import (
    CODE_COLORS,
    DEFAULT_THEME,
    load_theme,
    speaker_color,
    theme_color,
    theme_names,
    theme_path,
)
from swarms_tui.widgets.transcript.painter import SELECTION_TINT

ROOT = Path(__file__).parents[1]
BUILT_IN = sorted(path.stem for path in (ROOT / "themes").glob("*.toml"))
SAMPLE = (ROOT / "tests/formats/theme-1.toml").read_text()


def contrast(one, other):
    """The ratio that WCAG 2 defines."""

    def luminance(color):
        red, green, blue = (
            v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in color.normalized
        )
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    darker, lighter = sorted(map(luminance, (one, other)))
    return lighter / darker


@pytest.fixture
def save(home):
    def write(content, name="mine"):
        path = home / "themes" / f"{name}.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def test_dark_light_and_high_contrast_themes_are_built_in(home):
    assert theme_names() == BUILT_IN
    assert len(BUILT_IN) >= 6 and {DEFAULT_THEME, "contrast-dark", "contrast-light"} <= set(BUILT_IN)
    assert not home.exists()


@pytest.mark.parametrize("name", BUILT_IN)
def test_all_text_is_readable(name):
    theme = load_theme(name)
    keys = [
        "foreground",
        "muted",
        "primary",
        "secondary",
        "accent",
        "success",
        "warning",
        "error",
        "speakers",
    ]
    keys += [f"code-{key}" for key in CODE_COLORS]
    background = Color.parse(theme.background)
    selected = background.blend(Color.parse(theme.primary), SELECTION_TINT)
    least = 7 if name.startswith("contrast") else 4.5
    for key in keys:
        for ink in theme_color(theme, key).split():
            for paper in background, selected, Color.parse(theme.surface):
                assert contrast(Color.parse(ink), paper) >= least, (key, ink)
    assert theme.dark == (background.brightness < 0.5)


def test_a_speaker_keeps_a_colour_and_the_starter_agents_differ():
    theme = load_theme(DEFAULT_THEME)
    assert speaker_color(theme, "Analyst (layer 1/3)") == speaker_color(theme, "Analyst")
    assert len({speaker_color(theme, name) for name in ("Writer", "Editor", "Critic")}) == 3
    assert len({speaker_color(theme, f"agent{n}") for n in range(8)}) == 8


@pytest.mark.parametrize("content", [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n")])
def test_a_first_version_file_opens_whole(save, content):
    save(content)
    theme = load_theme("mine")
    loaded = set(re.findall(r"#\w{6}", repr(theme)))
    assert loaded == set(re.findall(r"#\w{6}", SAMPLE))
    assert theme.background == "#16181f" and "mine" in theme_names()


def test_the_users_file_wins_and_is_read_afresh(save):
    for colour in "#000", "#111":
        path = save(SAMPLE.replace("#16181f", colour), DEFAULT_THEME)
        assert theme_path(DEFAULT_THEME) == path
        assert load_theme(DEFAULT_THEME).background == colour


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SAMPLE.replace("#16181f", "blurple"), "colors.background: must be a colour"),
        (SAMPLE.replace("keyword", "keywrod"), "Did you mean 'code.keyword'"),
        (SAMPLE.replace("dark = true", ""), "dark: missing"),
        (SAMPLE.replace("dark = true", 'dark = "yes"'), "dark: must be true or false"),
        (re.sub(r"speakers = \[[^]]*]", "speakers = []", SAMPLE), "speakers: must be a list"),
        ("version = 2\nglow = true", "version: 2 needs a newer swarms-tui"),
        ("version = ", "Invalid value"),
        (SAMPLE.encode("utf-16"), "not UTF-8"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 70_000, "64,000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_gets_one_line_with_its_path_and_cause(save, content, cause):
    path = save(content)
    with pytest.raises(InputError) as refusal:
        load_theme("mine")
    message = str(refusal.value)
    assert message.startswith(f"{path}: ") and cause in message and "\n" not in message


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'paper'"):
        load_theme("papr")
