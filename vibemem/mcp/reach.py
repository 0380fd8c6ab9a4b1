"""Which project a tool call is about, unless it asks for another."""

from vibemem.mcp.tool import Call
from vibemem.projects import is_outside_projects, locate, project_name

NARROWED = 'This covers the current project only; project="*" covers all.'


def own_folder(call: Call, project: str) -> str | None:
    """The caller's folder, unless another project is asked for or it is in none. Its own name means no namesake."""
    folder = call.caller.folder
    own_names = ("", ".", (project_name(locate(folder).project_path) or "").casefold())
    return folder if project.strip().casefold() in own_names and not is_outside_projects(folder) else None
