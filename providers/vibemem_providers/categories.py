"""Which tools bring in text from outside the machine, going by the ways in which agents name their tools."""

import re

from vibemem_providers.calls import Category

_WEB = "browse browser codesearch fetch http puppeteer sourcegraph url urls web webfetch webpage websearch"
_LOCAL = """
    action add agent agents and answer apply ask askuserquestion attempt background bash block checklist close cmd
    code codebase command commands complete completion content context create currently definition delete
    description developer diagnostics diff dir directory edit editor edits enter error errors exec execute exit file
    files find finish folder followup from fs get glob goal grep image in input insert into invoke item job kill
    lints list ls lsp manage many message mode move multi multiedit name names new notebook open outline output
    patch path plan power powershell process question range read rename replace respond rg run search semantic send
    shell skill spawn status stdin stop str string subagent symbol task terminal text think thinking to todo
    todoread todos todowrite tool topic tracker tree undo update user view wait write"""


def category_of(tool: str) -> Category:
    """Some agents do not mark an MCP server's tools. So one is local only if every word of its name is a usual one."""
    words = {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", re.sub(r"_v\d+$", "", tool))}
    if "mcp" in words:
        return "mcp"
    if not words.isdisjoint(_WEB.split()):
        return "web"
    return "local" if words and words.issubset(_LOCAL.split()) else "unknown"
