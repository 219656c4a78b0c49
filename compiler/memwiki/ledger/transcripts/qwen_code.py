"""Qwen Code's chats: Gemini's message parts in rows like Claude Code's."""

from collections.abc import Iterator
from pathlib import Path

from memwiki.ledger.transcripts._format import TranscriptFormat, UnknownRow, place_in_tree, spoken
from memwiki_hooks.agents import items, mapping, string
from memwiki_hooks.agents.qwen_code import AGENT
from memwiki_hooks.observation import Json, Observation


class QwenTranscript(TranscriptFormat):
    @staticmethod
    def find_all() -> Iterator[Path]:
        return Path(AGENT.sessions_folder(), "projects").glob("*/chats/*.jsonl")

    @staticmethod
    def recognises(row: Json) -> bool:
        return "sessionId" in row and "parts" in mapping(row, "message")

    def read(self, row: Json) -> Iterator[Observation]:
        self.session = string(row, "sessionId") or self.session
        self.cwd = string(row, "cwd") or self.cwd
        self.branch = string(row, "gitBranch") or self.branch
        kind, parts = string(row, "type"), items(mapping(row, "message"), "parts")
        if kind == "user":
            typed = [part for part in parts if not string(part, "text").startswith("<qwen:")]
            if row.get("provenance", "real_user") == "real_user":
                yield {"kind": "prompt", "text": spoken(typed), **place_in_tree(row)}
        elif kind == "assistant":
            calls = [call for part in parts if (call := mapping(part, "functionCall"))]
            if text := spoken(parts).strip():
                yield {"kind": "note" if calls else "reply", "text": text, **place_in_tree(row)}
            for call in calls:
                self.open_call(string(call, "id"), string(call, "name"), call.get("args"))
        elif kind == "tool_result":
            for answer in (mapping(part, "functionResponse") for part in parts):
                response = mapping(answer, "response")
                error = string(response, "error") or None
                yield from self.close_call(AGENT, string(answer, "id"), response, error)
        elif kind != "system":
            raise UnknownRow
        elif row.get("subtype") == "chat_compression":
            history = items(mapping(row, "systemPayload"), "compressedHistory")
            summary = spoken(items(history[0], "parts")) if history else ""
            yield {
                "kind": "compaction",
                "text": "".join(summary.partition("</state_snapshot>")[:2]),
            }


FORMAT = QwenTranscript
