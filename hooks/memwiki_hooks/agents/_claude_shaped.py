"""What Claude Code's hook protocol has in common with the agents that adopted it."""

from __future__ import annotations

from memwiki_hooks.agents import Agent, string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memwiki_hooks.observation import Json, Kind, Observation, Todo

KINDS: dict[str, Kind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "Stop": "reply",
    "StopFailure": "error",
    "Interrupt": "interrupt",
    "SubagentStop": "report",
    "PreCompact": "compaction",
    "PostCompact": "compaction",
    "SessionEnd": "end",
}
TIMEOUT_SECONDS = 10
END_TIMEOUT_SECONDS = 3  # Codex warns about more


class ClaudeShaped(Agent):
    def describe_tool(
        self, name: str, arguments: Any, result: Any, error: str | None
    ) -> Observation:
        """The fields of one tool call. Transcript readers use this too."""
        raise NotImplementedError

    def observe(self, event: str, payload: Json) -> Observation | None:
        kind = KINDS.get(event)
        # Compaction runs as a nameless subagent, and has an event of its own.
        if kind is None or (kind == "report" and not string(payload, "agent_type")):
            return None
        draft: Observation = {
            "kind": kind,
            "session": string(payload, "session_id"),
            "cwd": string(payload, "cwd"),
        }
        if parent := string(payload, "parent_session_id"):
            draft["parent"] = parent
        if subagent := string(payload, "agent_id") or (parent and draft["session"]):
            draft["subagent"] = subagent
        elif transcript := string(payload, "transcript_path"):
            draft["transcript"] = transcript

        if kind == "start":
            draft["source"] = string(payload, "source")
        elif kind == "tool":
            error = string(payload, "error") if event == "PostToolUseFailure" else None
            name, call = string(payload, "tool_name"), string(payload, "tool_use_id")
            arguments, result = payload.get("tool_input"), payload.get("tool_response")
            draft.update({"call": call, **self.describe_tool(name, arguments, result, error)})
        else:
            draft["text"] = string(payload, "prompt", "last_assistant_message", "compact_summary")
        return draft

    def reply(self, event: str, context: str, notice: str) -> Json:
        # Codex drops the whole output for any other key.
        output = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
        return {**output, "systemMessage": notice} if notice else output

    def hook_entry(self, event: str, command: str) -> Json:
        timeout = END_TIMEOUT_SECONDS if event in ("SessionEnd", "Interrupt") else TIMEOUT_SECONDS
        return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def todo_list(entries: list[Any], text_key: str) -> list[Todo]:
    return [
        {"id": str(number), "text": string(entry, text_key), "status": string(entry, "status")}
        for number, entry in enumerate(entries, 1)
    ]


def exit_code(output: str, label: str) -> int | None:
    """The number after `label`, if the output begins with it."""
    digits = output.partition("\n")[0].removeprefix(label).strip()
    return (
        int(digits) if output.startswith(label) and digits.isdecimal() and len(digits) < 6 else None
    )
