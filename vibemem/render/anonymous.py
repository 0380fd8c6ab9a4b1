"""Hiding home folders, user and host names and e-mail addresses, for a session that is to be shared."""

import getpass
import os
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from vibemem.base.transcript import Transcript
from vibemem.text.personal import PERSONAL_RULES

HIDDEN = "[user]"

_ROOTS = ("home", "users")
_SLASH = r"(?:/|\\+/?|%2[Ff]|%5[Cc])"
_NAME = r"\w(?:[\w.@~$-]*[\w$])?"
_DRIVE = rf"(?:(?:/mnt|/cygdrive)?/[a-z]|/?[A-Za-z](?::|%3[Aa]))(?={_SLASH}(?i:users))"
_WSL = rf"(?:{_SLASH}+wsl(?:\.localhost|\$){_SLASH}[\w.-]+)"
_ROOT = rf"(?:{_DRIVE}{_SLASH}(?i:users)|(?:{_WSL}|/var|/usr|/export|/nfs)?{_SLASH}(?:home|Users))"
_STARTS = r"(?:(?<![\w.])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=-[A-Z]))"  # also after `\n` in JSON, `%20` and `-I`
# Only on Windows has a name spaces, and only the slash after it tells where it ends.
_ANY_HOME = re.compile(rf"{_STARTS}{_ROOT}{_SLASH}(?P<name>(?<=\\){_NAME}(?: {_NAME}){{1,2}}(?=\\)|{_NAME})")
# As agents name a project's folder: `-home-jane-code` and `C--Users-jane-code`.
_FLATTENED_HOME = re.compile(r"(?:(?<![\w-])|(?<=[A-Za-z]-))-(?:home|Users)-(?P<name>\w+)")
_SESSIONS_HOME = re.compile(r"(?i)^.*?[/\\](?:home\d*|users|u)[/\\](?P<name>[^/\\]+)")
# They tell nothing of a person, and to hide them as words would spoil `npm run dev` or `root cause`.
_COMMON_ACCOUNTS = re.compile(
    r"(?i)..?|user|username|name|you|dev|developer|root|admin|administrator|test|app|node|runner|ubuntu|debian"
    r"|code|coder|codespace|docker|git|www|shared|public|default|linuxbrew|index|home|work|workspace|agent"
)
_COMMON_HOSTS = re.compile(rf"{_COMMON_ACCOUNTS.pattern}|localhost|laptop|desktop|workstation|server|mac|linux|windows")


class Anonymizer:
    """It knows this machine's user, and every other whose home folder the session names."""

    def __init__(self, whole: Transcript) -> None:
        session = whole.session
        own = os.path.expanduser("~").rstrip("/\\")
        folders = {own, session.cwd, session.project_path, *(m.folder for m in whole.messages)}
        homes = [found for folder in folders if (found := _SESSIONS_HOME.match(folder or ""))]
        self._homes = _any_of([_as_path(home) for home in {own, *(home[0] for home in homes)} if home])
        names = {os.path.basename(own), *(home["name"] for home in homes)}
        with suppress(OSError, KeyError, ImportError):
            names.add(getpass.getuser())
        for text in (session.title, *(message.text for message in whole.messages)):
            if _has_any(text, _ROOTS):
                names.update(found["name"] for form in (_ANY_HOME, _FLATTENED_HOME) for found in form.finditer(text))
        hosts = {
            it for it in (session.host, platform.node().partition(".")[0]) if it and not _COMMON_HOSTS.fullmatch(it)
        }
        self._hosts = _any_of([rf"(?<![^\W_])(?i:{re.escape(host)})(?![^\W_])" for host in hosts])
        self._signs = [*_ROOTS, *(_words(name)[0].lower() for name in names | hosts if name)]
        personal = [name for name in names if name and not _COMMON_ACCOUNTS.fullmatch(name)]
        self._names = _any_of([_as_word(name) for name in personal])

    def transcript(self, transcript: Transcript) -> Transcript:
        """The host goes too, since machines are named after their owners."""
        session = transcript.session
        facts = {name: self.text(value) for name, value in vars(session).items() if isinstance(value, str)}
        facts |= {"host": "", "provider": session.provider}
        messages = [replace(m, text=self.text(m.text), tool=m.tool and self.text(m.tool)) for m in transcript.messages]
        return Transcript(replace(session, **facts | {"member": None}, tags=(), starred=False), messages)  # type: ignore[arg-type]

    def text(self, text: str) -> str:
        text = _without_addresses(text) if "@" in text else text
        if not _has_any(text, self._signs):
            return text
        text = _ANY_HOME.sub("~", self._homes.sub("~", text))
        text = self._names.sub(HIDDEN, self._hosts.sub("[host]", text))
        return _FLATTENED_HOME.sub(lambda found: found[0].removesuffix(found["name"]) + HIDDEN, text)


def _without_addresses(text: str) -> str:
    data, [rule] = text.encode(), PERSONAL_RULES["email"]
    parts, done = [], 0
    for start, end, mark in rule.find(data):
        parts += [data[done:start], mark]
        done = end
    return b"".join([*parts, data[done:]]).decode()


def _has_any(text: str, signs: Sequence[str]) -> bool:
    """Much quicker than the patterns, and most messages have none."""
    return any(map(text.lower().__contains__, signs))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name) or [name]


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(sorted(patterns, key=len, reverse=True)) or "(?!)")


def _as_path(home: str) -> str:
    path = _SLASH.join(map(re.escape, re.split(r"[/\\]", home)))
    return rf"{_STARTS}(?i:{path})(?![\w@-]|\.\w)"


def _as_word(name: str) -> str:
    """`jane.doe` is also `Jane Doe`, `jane-doe` and `JaneDoe`, and `jane` is in `jane_dev` and `janes-laptop`."""
    letters = r"(?:[\W_]|%20)?".join(map(re.escape, _words(name)))
    start = r"(?:(?<![^\W\d_])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[a-z])(?=[A-Z]))"
    return rf"{start}(?i:{letters}s?)(?:(?![^\W\d_])|(?<=[a-z])(?=[A-Z]))"
