"""The Codex records that hold nothing to store, or only repeat another. Any other type is reported."""

# fmt: off
SILENT_RECORDS = frozenset({"inter_agent_communication_metadata", "security_risk_score", "world_state"})

SILENT_RESPONSE_ITEMS = frozenset({
    "additional_tools", "compaction", "compaction_summary", "compaction_trigger", "context_compaction",
    "ghost_snapshot", "other", "tool_search_output",
})

SILENT_EVENTS = frozenset({
    "agent_reasoning_section_break", "background_event", "collab_agent_interaction_end", "collab_agent_spawn_end",
    "collab_close_end", "collab_resume_end", "collab_waiting_end", "context_compacted", "deprecation_notice",
    "dynamic_tool_call_request", "dynamic_tool_call_response", "entered_review_mode", "error", "exec_command_begin",
    "exited_review_mode", "guardian_assessment", "hook_completed", "hook_started", "image_generation_end",
    "item_started", "mcp_tool_call_begin", "model_reroute", "patch_apply_begin", "plan_update", "session_configured",
    "stream_error", "sub_agent_activity", "task_complete", "task_started",
    "thread_settings_applied", "turn_complete", "turn_diff", "turn_started", "undo_completed",
    "view_image_tool_call", "warning", "web_search_begin", "web_search_end",
})

SILENT_ITEMS = frozenset({
    "CollabAgentToolCall", "ContextCompaction", "DynamicToolCall", "EnteredReviewMode", "ExitedReviewMode",
    "Extension", "HookPrompt", "ImageGeneration", "ImageView", "Sleep", "SubAgentActivity", "WebSearch",
})
# fmt: on
