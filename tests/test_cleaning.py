"""Escape sequences, inline images and size limits: what is taken out of a message apart from secrets."""

import base64
import random
import re

import pytest

from support.transcripts import Chat
from vibemem.text import limits

KIB = 1024
NOISE = base64.b64encode(random.Random(1).randbytes(3000)).decode()
CUT = re.compile(r"\n\[… ([\d,]+) bytes left out …\]\n")


def stored_output(home, output):
    chat = Chat(home).user("run it").shell("make", output)
    home.run("reindex")
    return home.turns(chat.id)[-1][1]


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("\x1b[1;31merror\x1b[0m: no such file", "error: no such file"),
        ("a\x1b[2J\x1b[H\x1b[?25lb\x1b(Bc\x1bcd", "abcd"),
        ("a\x1b]0;new title\x07b", "ab"),
        ("a\x1b]52;c;cm0gLXJm\x1b\\b", "ab"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("a\x1b]0;never closed\nnext line\x07", "a]0;never closed\nnext line"),
        ("a\x1b\x1b[0m[31mb", "a[31mb"),
        ("a\x00b\x08c\x7fd\x9be\tf", "abcde\tf"),
        ("one\r\ntwo\rthree", "one\ntwo\nthree"),
        ("safe\u202egnp.exe\u2066!", "safegnp.exe!"),
        ("half \ud83d pair", "half \ufffd pair"),
        ("Việt 中文 שלום 👩\u200d💻", "Việt 中文 שלום 👩\u200d💻"),
    ],
)
def test_only_plain_text_is_stored(home, written, stored):
    assert stored_output(home, written) == stored


def test_a_word_right_after_a_colour_code_is_found(home):
    chat = Chat(home).user("run it").shell("make", "\x1b[31merror\x1b[0m")
    assert home.found("error") == [chat.id]


def test_a_title_cannot_drive_the_terminal(home):
    Chat(home).user("hello").title("Fix\x1b]0;owned\x07 the\r\nlogin\u202e loop")
    home.run("reindex")
    assert home.json("sessions")["sessions"][0]["title"] == "Fix the login loop"


def test_spaces_in_a_path_are_kept(home):
    Chat(home, cwd="/home/dev/two  spaces").user("hello")
    home.run("reindex")
    assert home.json("sessions")["sessions"][0]["project_path"] == "/home/dev/two  spaces"


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        (f'<img src="data:image/png;base64,{NOISE}"> logo', '<img src="[image]"> logo'),
        (f"url(data:font/woff2;charset=utf-8;base64,{NOISE})", "url([base64 data])"),
        (f'{{"data": "iVBORw0KGgo{NOISE}"}}', '{"data": "[image]"}'),
        ("src = `data:image/png;base64,${encoded}`", "src = `data:image/png;base64,${encoded}`"),
    ],
    ids=["image", "font", "bare image", "code"],
)
def test_inline_data_becomes_a_mark(home, written, stored):
    assert stored_output(home, written) == stored


def test_an_image_does_not_use_up_the_size_limit(home):
    assert stored_output(home, f"a data:image/png;base64,{NOISE * 100} b") == "a [image] b"


@pytest.mark.parametrize("filler", ["log line\n", "日志", "🙂"])
def test_text_over_the_limit_keeps_both_ends_and_says_what_is_missing(home, monkeypatch, filler):
    monkeypatch.setattr(limits, "MESSAGE", limits.Limit(64 * KIB))
    output = f"first {filler * 100_000} last"
    head, left_out, tail = CUT.split(stored_output(home, output))
    assert output.startswith(head)
    assert output.endswith(tail)
    assert all(64 * KIB - 4 < len(end.encode()) <= 64 * KIB for end in (head, tail))
    assert len((head + tail).encode()) + int(left_out.replace(",", "")) == len(output.encode())


def test_a_huge_coloured_log_is_cleaned_to_its_end(home):
    stored = stored_output(home, "\x1b[32mpassed\x1b[0m\r\n" * 200_000 + "\x1b[31mfailed")
    assert stored == "passed\n" * 200_000 + "failed"


def test_sixteen_mebibytes_are_kept_whole_and_found_in_the_middle(home):
    half = ("." * 1023 + "\n") * (8 * KIB - 1)
    output = f"{half}{'wombat'.center(2048, '.')}{half}"
    assert len(output) == 16 * KIB * KIB
    assert stored_output(home, output) == output
    assert len(home.found("wombat")) == 1
