"""A synthetic home folder of Claude Code and Codex transcripts.

The mix of message kinds, their sizes and the share of JSON overhead follow 542 public transcripts.
Code and prose come from this Python's standard library, salted with ids so that the vocabulary
keeps growing. needles.json lists words that occur in one message each, to show that nothing was skipped.
"""

import base64
import json
import math
import os
import random
import re
import sysconfig
import uuid
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# kind: (median bytes, sigma of the log-normal, largest)
SIZES = {
    "user": (80, 1.4, 60_000),
    "assistant": (150, 1.3, 16_000),
    "thinking": (150, 1.45, 28_000),
    "tool_call": (110, 1.7, 37_000),
    "tool_result": (520, 1.8, 88_000),
}
PROJECTS = [f"{a}-{b}" for a in ("shop", "auth", "data", "web", "infra") for b in ("api", "ui", "jobs", "cli")]
# A command line, and what it prints.
SHELL = [
    ("git status --short && git diff --stat", " M {path}"),
    ("git log --oneline -5 -- {path}", "{hash} {subject}"),
    ("git add {path} && git commit -m '{subject}'", "[main {hash}] {subject}\n 1 file changed"),
    ("make lint && make test", "{text}\nAll checks passed!"),
    ("uv run pytest -q tests/{path} 2>&1 | tail -30", "{text}\n12 passed in 1.02s"),
    ("uv run pytest -x tests/{path}", "{text}\nFAILED tests/{path}::test_it\n1 failed in 0.31s"),
    ("ruff format {path} && mypy {path}", "Success: no issues found"),
    ("grep -n '{subject}' {path} | head -20", "{text}"),
    ("ls -la $(dirname {path})", "{text}"),
]
START = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass
class Session:
    id: str
    provider: str
    cwd: str
    clock: datetime

    def tick(self) -> str:
        self.clock += timedelta(seconds=3)
        return self.clock.strftime("%Y-%m-%dT%H:%M:%S.000Z")


class Author:
    """Draws message text, and now and then plants a needle in it."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.needles: list[Record] = []
        self.unwritten: list[Record] = []  # a session may end before the record that holds one
        root = Path(sysconfig.get_path("stdlib"))
        files = sorted(p for p in root.rglob("*.py") if not {"site-packages", "test"} & set(p.parts))
        self.paths = [str(p.relative_to(root)) for p in files]
        self.code = "".join(p.read_text(errors="ignore") for p in files).encode("ascii", "ignore").decode()
        lines = (line.strip(" #") for line in self.code.splitlines())
        self.prose = " ".join(line for line in lines if re.fullmatch(r"[A-Za-z,.' -]{50,}", line))

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def noise(self, size: int) -> str:
        return base64.b64encode(self.rng.randbytes(size)).decode()

    def text(self, kind: str, session: Session) -> str:
        median, sigma, largest = SIZES[kind]
        size = min(largest, 12 + int(self.rng.lognormvariate(math.log(median), sigma)))
        pool = self.code if kind.startswith("tool") else self.prose
        start = self.rng.randrange(len(pool) - largest)
        text = pool[start : start + size]
        if kind.startswith("tool"):
            ids = (f"{self.rng.getrandbits(40):010x}" for _ in range(size // 1500 + self.rng.randrange(2)))
            text = f"{self.rng.choice(self.paths)} {' '.join(ids)}\n{text}"
        if self.rng.random() < 0.002:
            word = "zq" + "".join(self.rng.choices("bcdfghjkmnpqrtvwxz", k=10))
            self.unwritten.append({"word": word, "provider": session.provider, "session": session.id, "kind": kind})
            text += f" {word}"
        return text


def claude_records(author: Author, session: Session) -> Iterator[Record]:
    rng, parent = author.rng, None

    def record(role: str, content: Any, **extra: Any) -> Record:
        nonlocal parent
        message: Record = {"role": role, "content": content}
        if role == "assistant":
            usage = {"input_tokens": 4, "cache_creation_input_tokens": 812, "cache_read_input_tokens": 51234}
            usage["output_tokens"] = rng.randrange(900)
            message |= {"id": f"msg_{author.noise(18)}", "type": "message", "model": "claude-sonnet-4-5"}
            message |= {"stop_reason": None, "stop_sequence": None, "usage": usage}
            extra["requestId"] = f"req_{author.noise(18)}"
        previous, parent = parent, author.uuid()
        return {
            "parentUuid": previous, "isSidechain": False, "userType": "external", "cwd": session.cwd,
            "sessionId": session.id, "version": "2.1.100", "gitBranch": "main", "type": role,
            "message": message, "uuid": parent, "timestamp": session.tick(), **extra,
        }  # fmt: skip

    while True:
        yield record("user", author.text("user", session))
        for _ in range(rng.randrange(1, 24)):
            if rng.random() < 0.42:
                thought = {"type": "thinking", "thinking": author.text("thinking", session)}
                yield record("assistant", [thought | {"signature": author.noise(1500)}])
            if rng.random() < 0.38:
                yield record("assistant", [{"type": "text", "text": author.text("assistant", session)}])
            call, output = f"toolu_{rng.getrandbits(96):024x}", author.text("tool_result", session)
            use = {"type": "tool_use", "id": call, "name": "Bash"}
            yield record("assistant", [use | {"input": {"command": author.text("tool_call", session)}}])
            twin = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
            if rng.random() < 0.3:  # an edit's record carries the whole original file
                start = rng.randrange(len(author.code) - 20_000)
                twin["originalFile"] = author.code[start : start + 20_000]
            result = {"type": "tool_result", "tool_use_id": call, "content": output}
            yield record("user", [result], toolUseResult=twin)
            for _ in range(rng.randrange(4)):
                data = {"type": "hook_progress", "hookEvent": "PostToolUse", "hookName": "PostToolUse:Bash"}
                yield {
                    "type": "progress", "data": data, "toolUseID": call, "parentUuid": parent, "cwd": session.cwd,
                    "sessionId": session.id, "uuid": author.uuid(), "timestamp": session.tick(),
                }  # fmt: skip
        yield record("assistant", [{"type": "text", "text": author.text("assistant", session)}])


def codex_records(author: Author, session: Session) -> Iterator[Record]:
    rng = author.rng

    def record(kind: str, /, **payload: Any) -> Record:
        return {"timestamp": session.tick(), "type": kind, "payload": payload}

    def said(role: str) -> Iterator[Record]:
        text, by_user = author.text(role, session), role == "user"
        part = {"type": "input_text" if by_user else "output_text", "text": text}
        yield record("response_item", type="message", role=role, content=[part])
        yield record("event_msg", type="user_message" if by_user else "agent_message", message=text)

    yield record(
        "session_meta", id=session.id, timestamp=session.tick(), cwd=session.cwd, originator="codex_cli_rs",
        cli_version="0.120.0", source="cli", model_provider="openai", git={"branch": "main"},
    )  # fmt: skip
    while True:
        yield record("turn_context", cwd=session.cwd, approval_policy="never", model="gpt-5-codex")
        yield from said("user")
        for _ in range(rng.randrange(1, 32)):
            if rng.random() < 0.5:
                yield record("response_item", type="reasoning", summary=[], encrypted_content=author.noise(2000))
            if rng.random() < 0.33:
                yield from said("assistant")
            call = f"call_{rng.getrandbits(96):024x}"
            arguments = json.dumps({"cmd": author.text("tool_call", session), "workdir": session.cwd})
            yield record("response_item", type="function_call", name="exec_command", arguments=arguments, call_id=call)
            output = author.text("tool_result", session)
            yield record("response_item", type="function_call_output", call_id=call, output=output)
            usage = {"input_tokens": 41000, "cached_input_tokens": 40000, "output_tokens": rng.randrange(900)}
            yield record("event_msg", type="token_count", info={"total_token_usage": usage, "last_token_usage": usage})
        yield from said("assistant")


def plain_record(author: Author, session: Session, role: str, block: Record) -> Record:
    message = {"role": role, "content": [block]}
    return {"type": role, "uuid": author.uuid(), "cwd": session.cwd, "timestamp": session.tick(), "message": message}


def editing_records(author: Author, session: Session) -> Iterator[Record]:
    """A Claude Code session that writes ten files, and then edits them in turn."""
    record = partial(plain_record, author, session)
    yield record("user", {"type": "text", "text": author.text("user", session)})
    for step in count():
        arguments = {"file_path": f"{session.cwd}/module{step % 10}.py"}
        if step < 10:
            arguments["content"] = f"{author.code[step * 9000 :][:9000]}\n# step {step}.\n"
        else:
            arguments |= {"old_string": f"# step {step - 10}.", "new_string": f"# done\n# step {step}."}
        call = {"type": "tool_use", "id": f"toolu_{step}", "name": "Write" if step < 10 else "Edit", "input": arguments}
        yield record("assistant", call)
        yield record("user", {"type": "tool_result", "tool_use_id": call["id"], "content": "Done."})


def working_records(author: Author, session: Session) -> Iterator[Record]:
    """A Claude Code session that reads, edits, runs checks and commits, in about the shares of a real week."""
    rng, record = author.rng, partial(plain_record, author, session)
    for step in count():
        if step % 12 == 0:
            yield record("user", {"type": "text", "text": author.text("user", session)})
        path, text, failed = rng.choice(author.paths[:200]), author.text("tool_result", session), False
        [tool] = rng.choices(["Read", "Grep", "Edit", "Bash"], weights=[34, 16, 22, 28])
        arguments = {"pattern": text[:20], "path": path} if tool == "Grep" else {"file_path": f"{session.cwd}/{path}"}
        if tool == "Edit":
            arguments |= {"old_string": text[:200], "new_string": text[:400]}
        elif tool == "Bash":
            subject = " ".join(author.text("user", session).replace("'", "").split()[:8])
            line, text = (
                each.format(path=path, subject=subject, text=text, hash=author.uuid()[:7]) for each in rng.choice(SHELL)
            )
            arguments, failed = {"command": line}, "FAILED" in text
        call = {"type": "tool_use", "id": f"toolu_{step}", "name": tool, "input": arguments}
        yield record("assistant", call)
        yield record("user", {"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": failed})


def further_prompts(transcript: Path) -> Iterator[Record]:
    """Records to add to it, each with the fields of its first prompt."""
    author = Author(seed=4)
    with transcript.open() as lines:
        records = map(json.loads, lines)
        first = next(each for each in records if each["type"] in ("user", "event_msg"))
    while True:
        text = author.text("user", Session("", "", "", START))
        if "payload" in first:
            yield first | {"payload": first["payload"] | {"message": text}}
        else:
            ids = {"parentUuid": author.uuid(), "uuid": author.uuid()}
            yield first | ids | {"message": {"role": "user", "content": text}}


def write_session(author: Author, home: Path, room: int, fixed_size: int | None) -> int:
    """Write one session of at most about `room` bytes; return its size."""
    rng = author.rng
    provider = "claude" if rng.random() < 0.7 else "codex"
    started = START + timedelta(seconds=rng.randrange(350 * 86400))
    session = Session(author.uuid(), provider, f"/home/dev/code/{rng.choice(PROJECTS)}", started)
    if provider == "claude":
        path = home / ".claude/projects" / session.cwd.replace("/", "-") / f"{session.id}.jsonl"
        records = claude_records(author, session)
    else:
        path = home / f".codex/sessions/{started:%Y/%m/%d}/rollout-{started:%Y-%m-%dT%H-%M-%S}-{session.id}.jsonl"
        records = codex_records(author, session)
    target = fixed_size or min(room, 100_000_000, int(rng.lognormvariate(math.log(250_000), 1.65))) + 4000
    path.parent.mkdir(parents=True, exist_ok=True)
    size = 0
    with path.open("w") as file:
        for record in records:
            size += file.write(line := json.dumps(record, separators=(",", ":")) + "\n")
            if author.unwritten:
                author.needles += [needle for needle in author.unwritten if needle["word"] in line]
                author.unwritten = [needle for needle in author.unwritten if needle["word"] not in line]
            if size >= target:
                break
    author.unwritten = []
    return size


def write_sessions(home: Path, session_bytes: int | None, seed: int, megabytes: int) -> list[Record]:
    """Returns their needles."""
    author, room = Author(seed), megabytes * 1_000_000
    while room > 0:
        room -= write_session(author, home, room, session_bytes)
    return author.needles


def write_home(home: Path, megabytes: int, session_bytes: int | None = None, seed: int = 1) -> None:
    """Sessions vary in size as real ones do, unless `session_bytes` fixes it. Each gigabyte has its own author."""
    shares = [min(1000, megabytes - done) for done in range(0, megabytes, 1000)]
    with ProcessPoolExecutor(min(len(shares), os.cpu_count() or 1)) as pool:
        needles = pool.map(partial(write_sessions, home, session_bytes), count(seed, 1000), shares)
        (home / "needles.json").write_text(json.dumps([each for share in needles for each in share], indent=0))
