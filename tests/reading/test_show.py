"""Stored text reaches Markdown and HTML as text."""

from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from support.transcripts import Chat

HOSTILE = [
    "<script>alert(1)</script>",
    "![x](https://example.com/pixel.png)",
    "[click](javascript:alert(1))",
    "```\nnever closed",
    "````\n</pre></details><img src=x onerror=alert(1)>",
    "`<img src=x>\n\n`<img src=y>",
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def shown(home, chat, form):
    home.run("reindex")
    out = home.run("show", chat.id, "--format", form).out
    return Page(MarkdownIt().render(out) if form == "md" else out)


@pytest.mark.parametrize("form", ["md", "html"])
@pytest.mark.parametrize("text", HOSTILE)
def test_nothing_stored_can_act(home, form, text):
    chat = Chat(home, branch=text).user(text).tool(text, {"command": text}, text).title(text).assistant("**the end**")

    page = shown(home, chat, form)

    assert not {"script", "img", "link"} & set(page.tags)
    assert all(address.startswith("#") for address in page.addresses)
    assert text.split("\n")[-1] in page.text
    assert "strong" in page.tags, "what follows is still formatted"


@pytest.mark.parametrize("form", ["md", "html"])
def test_a_page_has_the_facts_and_keeps_lists_and_code(home, form):
    chat = Chat(home).user("Fix it").shell("pytest", "1 failed", failed=True).assistant("- one\n\n```py\nx = 1\n```")

    page = shown(home, chat, form)

    assert {"h1", "li", "code"} <= set(page.tags)
    assert all(text in page.text for text in (chat.id, "laptop", "Bash (failed)", "1 failed", "x = 1"))


FRAGILE = [
    "src/__tests__/__init__.py",
    r"C:\Users\dev\.ssh\_old",
    r"match \d+\.\d+ or \[x\]",
    "2*3*4 and src/**/*.py and lib/**/*.js",
    "&amp; &copy; &#42;",
    "handlers[name](event)",
    "3. third\n7. seventh",
    "+ added",
    "| a | b |\n|---|---|\n| x || y | kept cell |",
    "```sh and a remark\nls\n```",
    "[label]: https://example.com",
]


@pytest.mark.parametrize("form", ["md", "html"])
def test_a_prompt_is_shown_as_it_was_typed(home, form):
    typed = "\n\n".join([*FRAGILE, "# no heading\n  - **two**  `spaces`\n\n\n> end"])

    assert typed in shown(home, Chat(home).user("Look").user(typed), form).text


@pytest.mark.parametrize("form", ["md", "html"])
def test_a_reply_loses_nothing_to_markdown(home, form):
    chat = Chat(home).user("Look")
    for text in FRAGILE:
        chat.assistant(text)

    page = shown(home, chat.assistant("**Done**: see *this*.\n\n| a |\n|---|\n| b |"), form)

    assert [line for text in FRAGILE for line in text.split("\n") if line not in page.text] == []
    assert {"strong", "em"} <= set(page.tags)
