"""A session as one HTML page that needs no other file and makes no request."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from vibemem.base.session import Session
from vibemem.base.times import local_time
from vibemem.base.transcript import Image, Message, Transcript
from vibemem.render import prose
from vibemem.render.labels import is_conversation, session_facts, speaker
from vibemem.text.clean import clean, one_line

_OPTIONS = MarkdownIt("js-default", {"breaks": True}).options

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
<h1>{title}</h1>
<dl>{facts}</dl>
{messages}
</html>
"""


def render(transcript: Transcript, images: Sequence[Image]) -> str:
    session = transcript.session
    pictures: defaultdict[int, str] = defaultdict(str)
    for image in images:
        pictures[image.index] += f'<img alt="" src="data:{image.media_type};base64,{b64encode(image.data).decode()}">'
    return _PAGE.format(
        title=_text(session.title),
        style=Path(__file__).with_name("page.css").read_text(encoding="utf-8"),
        facts="".join(f"<dt>{name}</dt><dd>{_text(value)}</dd>" for name, value in session_facts(session)),
        messages="\n".join(_message(each, session, pictures[each.index]) for each in transcript.messages),
    )


def _message(message: Message, session: Session, pictures: str) -> str:
    attributes = f'id="m{message.index}" class="{message.kind}{" failed" * message.failed}"'
    name = f"<b>{_text(speaker(message, session))}</b>"
    if is_conversation(message):
        link = f'<a href="#m{message.index}">#{message.index} {local_time(message.time)}</a>'
        return f"<article {attributes}><header>{name} {link}</header>{_said(message)}{pictures}</article>"
    preview = _text(one_line(message.text[:400], 110))
    body = f"<pre>{_text(message.text)}</pre>{pictures}"
    return f"<details {attributes}><summary>{name} {preview}</summary>{body}</details>"


def _said(message: Message) -> str:
    """What a person typed is not Markdown, and is shown as it was typed."""
    if message.kind != "user" and (tokens := prose.parse(clean(message.text))):
        return _Renderer().render(tokens, _OPTIONS, {})
    return f'<p class="verbatim">{_text(message.text)}</p>'


class _Renderer(RendererHTML):
    def list_item_open(self, tokens: Sequence[Token], at: int, *_: object) -> str:
        """A browser would number the items anew."""
        return f'<li><span class="marker">{prose.marker(tokens[at])} </span>'


def _text(text: str) -> str:
    return escape(clean(text))
