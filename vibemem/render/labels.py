"""How every face names a session's parts."""

from vibemem.base.session import DOCUMENT, Session
from vibemem.base.times import local_time
from vibemem.base.transcript import Message
from vibemem.text.phrases import counted


def is_conversation(message: Message) -> bool:
    return message.kind in ("user", "assistant")


def typist(session: Session) -> str:
    return session.member or ("they" if session.foreign else "you")


def speaker(message: Message, session: Session) -> str:
    if (provider := session.provider) == DOCUMENT:
        return "section"
    names = {
        "user": typist(session),
        "assistant": provider,
        "tool_call": message.tool or "tool call",
        "tool_result": "result",
    }
    marks = list(filter(None, (outcome(message), "rewound" * message.rewound)))
    return names.get(message.kind, message.kind) + (f" ({', '.join(marks)})" if marks else "")


def outcome(message: Message) -> str:
    """Nothing if it is ok. What was stored as text alone has no outcome, and to say so each time would be noise."""
    if message.failed:
        return "failed" + (f", exit {message.exit_status}" if message.exit_status else "")
    if message.outcome == "unknown":
        return "outcome unknown" * (message.input is not None)
    return "" if message.outcome == "ok" else message.outcome or ""


def role(session: Session) -> str:
    """What sets it apart from a person's whole session, if anything."""
    marks = {"prompts only": session.prompts_only, "sub-agent": session.parent, "headless": session.headless}
    own = next((mark for mark in marks if marks[mark]), "")
    return f"someone else's {own}".rstrip() if session.foreign else own


def length_of(session: Session) -> str:
    return counted(session.message_count, "section" if session.provider == DOCUMENT else "message")


def marks_of(session: Session) -> str:
    return " ".join(["★"] * session.starred + [f"#{tag}" for tag in session.tags])


def listed_facts(session: Session) -> list[str | None]:
    """The fields of a tab-separated line, after its first."""
    return [local_time(session.updated), session.provider, session.project, session.title, marks_of(session)]


def session_facts(session: Session) -> list[tuple[str, str]]:
    period = " to ".join(dict.fromkeys(filter(None, map(local_time, (session.started, session.updated)))))
    is_document = session.provider == DOCUMENT
    facts = {
        "Document" if is_document else "Session": session.session,
        "Shared by": session.member,
        "From": "someone else's file" * session.foreign,
        "File": session.cwd if is_document else None,
        "Marks": marks_of(session),
        "Parent": session.parent,
        "Revived from": session.revived_from,
        "Project": (session.project_path or "") + (f" ({session.branch})" if session.branch else ""),
        "Model": session.model,
        "Host": session.host
        and session.host + (" (no transcript on this machine)" if session.source_gone and not session.member else ""),
        "When": ", ".join(filter(None, (period, length_of(session)))),
        "Holds": "prompts only: the transcript was gone before it could be read" * session.prompts_only,
    }
    return [(name, value) for name, value in facts.items() if value]
