"""Claude Code's transcripts: API messages, mixed with many kinds of bookkeeping."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memwiki.ledger.transcripts._format import TranscriptFormat, UnknownRow, place_in_tree
from memwiki_hooks.agents import mapping, string
from memwiki_hooks.agents.claude_code import AGENT, HEADLESS_ENTRYPOINT, INTERRUPTED
from memwiki_hooks.observation import Json, Observation, PullRequest

_BOOKKEEPING = frozenset(
    "progress queue-operation file-history-snapshot last-prompt mode permission-mode "
    "api-request api-request-blob api-request-route api-request-shape atis-latch call-started "
    "file-history-delta cost-state tools-used bridge-session agent-name "
    "worktree-state".split()
)
_REJECTED = "The user doesn't want to"
_REJECTED_WITH_WORDS = re.compile(
    r"(?:the user said|reason for the rejection):\s*(.+?)(?:\n\nNote: |\Z)", re.DOTALL
)
_ASKS_FIRST = ("Bash", "Edit", "MultiEdit", "Write", "ExitPlanMode")
_ADDRESSES_SOMEONE = re.compile(r"(?i)\A(?:no|nein)\b|\b(?:i|we|let's|please|ich|wir|bitte)\b|\?\Z")
_TOOL_ERROR = re.compile(
    r"(?i)\n|\A(?:[<\[]|\S+: |exit code|command |permission|claude |this |file |error)|hook|denied"
)
_SLASH_COMMAND = re.compile(r"(?s)<command-(name|args)>(.{0,8000}?)</command-\1>")


class ClaudeCodeTranscript(TranscriptFormat):
    @staticmethod
    def find_all() -> Iterator[Path]:
        return Path(AGENT.folder(), "projects").rglob("*.jsonl")

    @staticmethod
    def recognises(row: Json) -> bool:
        # Other agents have copied these field names, but not Anthropic's message shape.
        is_turn = row.get("type") in ("user", "assistant") and "sessionId" in row
        return is_turn and "content" in mapping(row, "message")

    def read(self, row: Json) -> Iterator[Observation]:
        self.session = string(row, "sessionId") or self.session
        self.cwd = string(row, "cwd") or self.cwd
        self.branch = string(row, "gitBranch") or self.branch
        self.subagent = (string(row, "agentId") or "sidechain") if row.get("isSidechain") else ""
        kind = string(row, "type")
        if kind == "assistant":
            yield from self._assistant(row)
        elif kind == "user":
            yield from self._user(row)
        elif kind == "attachment":
            attachment = mapping(row, "attachment")
            # What the user types during a turn appears in no other row.
            if attachment.get("type") == "queued_command":
                yield {"kind": "prompt", "text": _text(attachment.get("prompt"))}
        elif kind == "system":
            if row.get("subtype") == "away_summary":
                recap = string(row, "content").removesuffix("(disable recaps in /config)")
                yield {"kind": "recap", "text": recap}
        elif kind in ("ai-title", "custom-title"):
            source = "user" if kind == "custom-title" else ""
            yield {"kind": "title", "text": string(row, "customTitle", "aiTitle"), "source": source}
        elif kind == "summary":
            if self._has_message(string(row, "leafUuid")):
                yield {"kind": "title", "text": string(row, "summary")}
        elif kind == "pr-link":
            request: PullRequest = {"title": "", "body": "", "url": string(row, "prUrl")}
            yield {"kind": "snapshot", "id": request["url"], "pull_request": request}
        elif kind not in _BOOKKEEPING:
            raise UnknownRow

    def locate(self, path: Path) -> None:
        self._path = path

    def _has_message(self, uuid: str) -> bool:
        """Claude Code files the summaries of other sessions here too, and before their messages."""
        own = re.compile(rf'"uuid": ?"{re.escape(uuid)}"'.encode("utf-8", "replace"))
        with self._path.open("rb") as file:
            return bool(uuid) and any(map(own.search, file))

    def _assistant(self, row: Json) -> Iterator[Observation]:
        message = mapping(row, "message")
        text = _text(message.get("content"))
        if row.get("isApiErrorMessage"):
            yield {"kind": "error", "text": text}
        elif text.strip() and message.get("model") != "<synthetic>":
            ends_turn = message.get("stop_reason") == "end_turn"
            yield {"kind": "reply" if ends_turn else "note", "text": text, **place_in_tree(row)}
        for block in _blocks(message.get("content"), "tool_use"):
            self.open_call(string(block, "id"), string(block, "name"), block.get("input"))

    def _user(self, row: Json) -> Iterator[Observation]:
        content = mapping(row, "message").get("content")
        results = _blocks(content, "tool_result")
        for block in results:
            yield from self._result(block, row.get("toolUseResult"))
        text = _text(content)
        if row.get("isCompactSummary"):
            yield {"kind": "compaction", "text": text}
        elif text.startswith(INTERRUPTED):
            yield {"kind": "interrupt"}
        elif text and not results and not row.get("isMeta"):
            parts = dict(_SLASH_COMMAND.findall(text)) if text.startswith("<command-") else {}
            typed = f"{parts['name']} {parts.get('args', '')}" if "name" in parts else text
            prompt: Observation = {"kind": "prompt", "text": typed, **place_in_tree(row)}
            if row.get("entrypoint") == HEADLESS_ENTRYPOINT:
                prompt["headless"] = True
            yield prompt

    def _result(self, block: Json, details: Any) -> Iterator[Observation]:
        call = self.open_calls.pop(string(block, "tool_use_id"), None)
        text = _text(block.get("content"))
        is_bare = call and block.get("is_error") and _is_bare_rejection(call.name, text)
        if is_bare or (block.get("is_error") and text.startswith(_REJECTED)):
            if call:
                refused = AGENT.observe_call(call.name, call.arguments, None, "")
                yield {"kind": "tool", "id": call.id, "call": call.id, **refused, "refused": True}
            if words := text if is_bare else "".join(_REJECTED_WITH_WORDS.findall(text)[:1]):
                yield {"kind": "prompt", "text": words, "source": "refusal"}
        elif call:
            error = re.sub("</?tool_use_error>", "", text) if block.get("is_error") else None
            result = details if isinstance(details, dict) else text
            described = AGENT.observe_call(call.name, call.arguments, result, error)
            yield {"kind": "tool", "call": call.id, **described}


def _is_bare_rejection(tool: str, text: str) -> bool:
    """Some versions give the user's words as the whole error. A tool's own errors have a form."""
    is_typed = len(text) < 1000 and bool(_ADDRESSES_SOMEONE.search(text))
    return tool in _ASKS_FIRST and is_typed and not _TOOL_ERROR.search(text)


def _blocks(content: Any, kind: str) -> list[Json]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if string(block, "type") == kind]


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(string(block, "text") for block in _blocks(content, "text"))


FORMAT = ClaudeCodeTranscript
