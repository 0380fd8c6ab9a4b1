"""Codex's list of all that was typed. Pastes are there in full, and the folder is not."""

from vibemem_providers.integration import PromptHistory


class CodexHistory(PromptHistory):
    session_field, time_field, text_field = "session_id", "ts", "text"
    shell_tool = "exec_command"
