"""Tool calls, which read alike in all of Cursor's stores."""

import re
from dataclasses import replace
from typing import Any

from vibemem_providers.calls import Edit, Task
from vibemem_providers.model import Json, Message
from vibemem_providers.records import load_object
from vibemem_providers.tools import edits_in_patch, task_of
from vibemem_providers.turns import describe_plan, joined
from vibemem_providers.values import as_object, as_objects, as_text, describe_call

# Tool names without case, underscores or version: the editor's `read_file_v2` and the CLI's `ReadFile` are one.
_SHELLS = {"shell", "runterminalcmd", "runterminalcommand"}
_READING = {"read", "readfile"}
_WRITING = {
    *("write", "writefile", "createfile", "edit", "editfile", "multiedit", "editnotebook", "reapply"),
    *("strreplace", "searchreplace", "applypatch", "delete", "deletefile"),
}
_FILE_ARGUMENTS = ("file_path", "target_file", "path", "targetFile", "relativeWorkspacePath", "target_notebook")
_FOLDER_ARGUMENTS = ("working_directory", "workingDirectory", "cwd")
_SUBJECTS = ("search_term", "searchTerm", "glob_pattern", "globPattern", "targetFile", "relativeWorkspacePath")
_MACHINERY = {"parsingResult", "requestedSandboxPolicy", "repositoryInfo", "codeResults", "toolCallId"}


def tool_call(name: str, arguments: Any, blank: Message, parameters: Json | None = None) -> Message:
    """`parameters` are the editor's own reading of the arguments."""
    fields = as_object(parameters) | as_object(arguments)
    if _action(name) == "callmcptool" and fields.get("server"):
        name, arguments = f"mcp_{fields['server']}_{fields.get('toolName')}", fields.get("arguments")
    elif (remote := as_objects(fields.get("tools"))) and (server := as_text(remote[0].get("serverName"))):
        name = name if server in name else f"mcp_{server}_{remote[0].get('name')}"
        arguments = load_object(remote[0].get("parameters")) or arguments
    action = _action(name)
    call = replace(blank, kind="tool_call", text=_describe(arguments), tool=name, input=_input(arguments))
    path = _first(fields, _FILE_ARGUMENTS)
    if action in _SHELLS:
        call.command, call.folder = _first(fields, ("command",)), _first(fields, _FOLDER_ARGUMENTS)
    elif action in _READING and path:
        call.reads = (path,)
    elif action in _WRITING:
        patch = as_text(arguments) or _first(fields, ("patch", "input", "streamingContent")) or ""
        call.edits = (edits_in_patch(patch) if action == "applypatch" else ()) or _asked(action, path, fields)
    elif action == "todowrite":
        todos = as_objects(fields.get("todos"))
        # An update of an item's status may name it only by its id.
        named = [item | {"content": item.get("content") or item.get("id")} for item in todos]
        call.text = describe_plan(named, "content") or call.text
        call.plan = tasks_in(todos) if isinstance(fields.get("todos"), list) else None
    return call


def tasks_in(todos: Any) -> tuple[Task, ...]:
    return tuple(task_of(item.get("content"), item.get("status"), item.get("id")) for item in as_objects(todos))


def merged_plan(earlier: tuple[Task, ...], news: tuple[Task, ...]) -> tuple[Task, ...]:
    """A call with `merge` lists only the items that change."""
    tasks = {task.id or task.text: task for task in earlier}
    for task in news:
        old = tasks.get(task.id or task.text, task)
        tasks[task.id or task.text] = Task(task.text or old.text, task.status or old.status, task.id)
    return tuple(tasks.values())


def answers_to(call: Message, result: Json) -> str:
    """What the person chose or typed, if the call asked questions."""
    if _action(call.tool or "") != "askquestion":
        return ""
    labels = {
        f"{question.get('id')} {option.get('id')}": as_text(option.get("label"))
        for question in as_objects(as_object(call.input).get("questions"))
        for option in as_objects(question.get("options"))
    }
    said = []
    for answer in as_objects(result.get("answers")):
        said += [labels.get(f"{answer.get('questionId')} {id}", "") for id in answer.get("selectedOptionIds") or ()]
        said.append(as_text(answer.get("freeformText")))
    return joined(*said)


def _action(name: str) -> str:
    return re.sub(r"_v\d+$|_", "", name.lower())


def _first(fields: Json, names: tuple[str, ...]) -> str | None:
    return next(filter(None, (as_text(fields.get(name)) for name in names)), None)


def _input(arguments: Any) -> Json:
    if (fields := load_object(arguments)) is None:
        return {"input": arguments} if arguments else {}
    return {key: value for key, value in fields.items() if key not in _MACHINERY}


def _asked(action: str, path: str | None, fields: Json) -> tuple[Edit, ...]:
    if not path:
        return ()
    if action.startswith("delete"):
        return (Edit(path, deleted=True),)
    content = fields.get("contents", fields.get("content"))
    if action in ("write", "writefile", "createfile") and isinstance(content, str):
        return (Edit(path, content=content),)
    if action == "editnotebook":  # its strings are a cell's, not the file's
        return (Edit(path),)
    return tuple(_replacement(path, each) for each in as_objects(fields.get("edits")) or [fields])


def _replacement(path: str, fields: Json) -> Edit:
    match fields:
        case {"old_string": str(old), "new_string": str(new)} | {"oldString": str(old), "newString": str(new)}:
            return Edit(
                path, old=old, new=new, everywhere=True in (fields.get("replace_all"), fields.get("replaceAll"))
            )
    return Edit(path)


def _describe(arguments: Any) -> str:
    if not isinstance(arguments, dict):
        return describe_call(arguments)
    rest = _input(arguments)
    subject = next((key for key in _SUBJECTS if as_text(rest.get(key))), None)
    return describe_call(rest) if subject is None else f"{rest.pop(subject)}\n{describe_call(rest)}".rstrip()
