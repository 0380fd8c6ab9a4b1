"""Whether text from outside the machine came into a session, where it may have steered the agent."""

from vibemem.history import sql
from vibemem.history.calls import ToolCall, tool_calls
from vibemem.shell.lines import commands_in
from vibemem.shell.programs import fetches
from vibemem.store.database import Database
from vibemem_providers.calls import Category
from vibemem_providers.model import Provider
from vibemem_providers.registry import installed


def outside_sources(db: Database, session: int, provider: str) -> list[Category]:
    """The categories other than `local` of its calls and its sub-agents', rewound ones too."""
    adapter = installed().providers.get(provider)
    calls = (call for key, _ in sql.family(db, session) for call in tool_calls(db, key))
    return sorted({_category(adapter, call) for call in calls if call.outcome != "denied"} - {"local"})


def _category(adapter: Provider | None, call: ToolCall) -> Category:
    category = adapter.category(call.tool, call.details.input or {}) if adapter else "unknown"
    line = call.details.command if call.is_structured else call.text
    return "web" if category == "local" and line and any(map(fetches, commands_in(line))) else category
