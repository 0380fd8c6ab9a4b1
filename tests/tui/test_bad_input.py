"""Whatever was typed or stored shows as text, and does nothing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from support.transcripts import Chat
from vibemem.tui.panes.transcript import prose
from vibemem.tui.theme import DARK, ThemeStyles
from vibemem.tui.widgets.drawing import to_strip

MARKUP = "[/etc/hosts] list[int] a[b [@click=app.quit]x[/] \\"
ESCAPES = "\x1b[2J\x1b]52;c;aGk=\x07\x1b]0;title\x07\u202e"
INKS = ThemeStyles(DARK, DARK.to_color_system().generate())


def rendered(markdown, width=60):
    return [to_strip(line, width) for line in prose.render(markdown, width, INKS)]


async def test_markup_escapes_and_wide_characters_everywhere(start, home):
    chat = Chat(home, cwd="/srv/[bold]项目", branch="[/x]").title(f"{MARKUP}{ESCAPES} 修复")
    chat.user(f"{MARKUP}{ESCAPES} " + "输入法👩‍👩‍👧 " * 30).tool("[/tool]", {"command": MARKUP}, ESCAPES + MARKUP)
    async with start(size=(160, 30)) as person:
        await person.paste(f"{MARKUP}\n{ESCAPES}输入")
        assert person.tab.box.value == f"{MARKUP} 输入"
        for key in ("ctrl+u", "enter", "o", "r", "escape", "escape", "ctrl+f", "escape", "f7", "escape", "ctrl+x"):
            await person.press(key)
            assert not set("\x1b\x07\u202e") & set(person.screen)
            assert max(map(cell_len, person.lines)) <= 160
            if key in ("enter", "ctrl+u"):
                assert MARKUP in person.transcript and MARKUP in person.lines[0 if key == "enter" else 3]
        assert "Deleted “[/etc/hosts] list[int]" in person.screen
        await person.press("f7", "ctrl+x")
        assert "Erase the text of “[/etc/hosts] list[int]" in person.screen


async def test_a_megabyte_in_a_message_a_title_and_a_query(start, home):
    filler = "".join(f"line {number} of the log\n" for number in range(23_000))
    Chat(home).title("t" * 1_000_000).user("x" * 1_000_000).assistant(f"{filler}the needle\n{filler}the end")
    async with start("needle") as person:
        assert "the needle" in person.transcript
        await person.press("enter", "G")
        assert "the end" in person.transcript
        assert len(person.view._buffer.lines) < 1000
        await person.press("g")
        assert "x" * 70 in person.transcript
        await person.press("escape")
        await person.paste("y" * 1_000_000)
        assert len(person.tab.box.value) == 4096
        assert "The rest was left out" in person.notices


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> List<int>",
        "&#x202e; &#27;[2J",
        r"C:\Users\_dev\.config and __init__.py",
        "[ref]: https://example.com",
        "[x](javascript:alert(1))",
        "2*3*4 in src/**/*.py and lib/**/*.js",
        "handlers[name](event) and _private_",
        "+ added",
        "7) seventh",
        "```sh and a remark",
    ],
)
def test_markdown_hides_nothing(text):
    assert rendered(text)[0].text.rstrip() == text


def test_a_table_loses_no_cell():
    assert "| x || y | kept |" in [line.text.rstrip() for line in rendered("| a | b |\n|---|---|\n| x || y | kept |")]


def test_a_prompt_with_code_is_shown_as_typed():
    typed = "# not a heading\n    **indented**\n```py\nx = 1\n\ny = 2\n```\n- `after`\n```\nnever closed"
    lines = [line.plain.strip() for line in prose.as_typed(typed, 60, INKS)]
    assert lines == [line.strip() for line in typed.split("\n")]


def test_links_are_only_text():
    [line] = rendered("[docs](https://example.com) <https://example.org>")
    assert line.text.rstrip() == "[docs](https://example.com) <https://example.org>"
    assert not any(style and (style.link or style.meta) for _, style, _ in line)


_PIECES = [
    "> ",
    "- ",
    "1. ",
    "\n",
    "\n\n",
    "```py\n",
    "|a|修|\n|-|-|\n",
    "|",
    "**",
    "`",
    "# ",
    "\t",
    "word ",
    "[",
    "---",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=60).map("".join), st.integers(8, 90))
def test_any_markdown_is_drawn_as_printable_lines(markdown, width):
    assert all(line.text.isprintable() and line.cell_length == width for line in rendered(markdown, width))
