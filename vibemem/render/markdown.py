"""A session as Markdown."""

import re

from markdown_it import MarkdownIt

from vibemem.render.labels import is_conversation, session_facts, speaker
from vibemem.text.clean import clean, one_line
from vibemem.times import local_time
from vibemem.transcript import Message, Transcript

_PARSER = MarkdownIt("commonmark")
_ACTIVE_TOKENS = {"html_block", "html_inline", "image"}
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>#&|~!$]")
_SCRIPT_LINK = re.compile(r"\]\(\s*<?\s*(?:javascript|vbscript|data|file):", re.IGNORECASE)


def render(transcript: Transcript) -> str:
    session = transcript.session
    blocks = [
        f"# {_escaped(session.title)}",
        "\n".join(f"- {name}: {_escaped(value)}" for name, value in session_facts(session)),
    ]
    for message in transcript.messages:
        heading = " · ".join(filter(None, (speaker(message, session.provider), local_time(message.time))))
        blocks += [
            f"{'##' if is_conversation(message) else '###'} {message.index}. {_escaped(heading)}",
            _body(message),
        ]
    return "\n\n".join(blocks) + "\n"


def _body(message: Message) -> str:
    """Prose keeps its lists and code inside a quote that it cannot leave. All else is a code block."""
    text = clean(message.text).strip("\n")
    quoted = "\n".join(f"> {line}".rstrip() for line in text.split("\n"))
    if not message.kind.startswith("tool") and _is_inert(quoted):
        return quoted
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _is_inert(markdown: str) -> bool:
    found: dict[str, object] = {}
    tokens = _PARSER.parse(markdown, found)
    types = {token.type for block in tokens for token in (block, *(block.children or ()))}
    return not (types & _ACTIVE_TOKENS or "references" in found or _SCRIPT_LINK.search(markdown))


def _escaped(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", one_line(text))
