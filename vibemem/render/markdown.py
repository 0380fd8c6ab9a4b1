"""A session as Markdown."""

import re

from markdown_it import MarkdownIt

from vibemem.base.times import local_time
from vibemem.base.transcript import Message, Transcript
from vibemem.render import prose
from vibemem.render.labels import is_conversation, session_facts, speaker
from vibemem.text.clean import clean, one_line

_PARSER = MarkdownIt("commonmark")
_VIEWER = MarkdownIt("js-default").disable(["link", "autolink"])
_INDEXED_CALL = re.compile(r"[\w\])]\[[^][]*\]\(")  # `handlers[name](event)` would be a link
_ACTIVE_TOKENS = {"html_block", "html_inline", "image"}
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>#&|~!$]")
_SCRIPT_LINK = re.compile(r"\]\(\s*<?\s*(?:javascript|vbscript|data|file):", re.IGNORECASE)


def render(transcript: Transcript) -> str:
    session = transcript.session
    blocks = [
        f"# {escaped(session.title)}",
        "\n".join(f"- {name}: {escaped(value)}" for name, value in session_facts(session)),
    ]
    for message in transcript.messages:
        heading = " · ".join(filter(None, (speaker(message, session), local_time(message.time))))
        blocks += [
            f"{'##' if is_conversation(message) else '###'} {message.index}. {escaped(heading)}",
            _body(message),
        ]
    return "\n\n".join(blocks) + "\n"


def _body(message: Message) -> str:
    """An agent's prose keeps its lists and code inside a quote that it cannot leave. All else is a code block."""
    text = clean(message.text).strip("\n")
    quoted = "\n".join(f"> {line}".rstrip() for line in text.split("\n"))
    if message.kind in ("assistant", "thinking", "summary") and _is_inert(quoted) and _reads_as_written(text):
        return quoted
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _is_inert(markdown: str) -> bool:
    found: dict[str, object] = {}
    tokens = _PARSER.parse(markdown, found)
    types = {token.type for block in tokens for token in (block, *(block.children or ()))}
    return not (types & _ACTIVE_TOKENS or "references" in found or _SCRIPT_LINK.search(markdown))


def _reads_as_written(text: str) -> bool:
    """Whether an ordinary viewer would keep all of it: backslashes, underscores, table cells and the items' numbers."""
    careful, viewed = prose.parse(text), _VIEWER.parse(text)
    if careful is None or prose.shown(careful) != prose.shown(viewed) or _INDEXED_CALL.search(text):
        return False
    due: dict[int, int] = {}
    for token in viewed:
        if token.type == "ordered_list_open":
            due[token.level + 1] = int(token.attrs.get("start", 1))
        elif token.type == "list_item_open":
            if token.markup == "+" or (token.info and int(token.info) != due[token.level]):
                return False
            due[token.level] = int(token.info or 0) + 1
    return True


def escaped(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", one_line(text))
