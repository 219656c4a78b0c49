"""pi's sessions."""

from collections.abc import Iterator
from pathlib import Path

from memwiki.ledger.transcripts._format import TranscriptFormat, UnknownRow, place_in_tree, spoken
from memwiki_hooks.agents import items, mapping, string
from memwiki_hooks.agents.pi import AGENT
from memwiki_hooks.observation import Json, Kind, Observation

_ENDINGS: dict[str, Kind] = {"toolUse": "note", "aborted": "interrupt", "error": "error"}


class PiTranscript(TranscriptFormat):
    @staticmethod
    def find_all() -> Iterator[Path]:
        return Path(AGENT.folder(), "sessions").glob("*/*.jsonl")

    @staticmethod
    def recognises(row: Json) -> bool:
        return row.get("type") == "session" and row.keys() >= {"id", "cwd", "version"}

    def read(self, row: Json) -> Iterator[Observation]:
        kind = string(row, "type")
        if kind == "session":
            self.session, self.cwd = string(row, "id"), string(row, "cwd") or self.cwd
        elif kind == "message":
            for draft in self._message(mapping(row, "message")):
                yield draft | place_in_tree(row, "id", "parentId")
        elif kind == "compaction":
            yield {"kind": "compaction", "text": string(row, "summary")}
        elif kind == "session_info":
            yield {"kind": "title", "text": string(row, "name"), "source": "user"}
        elif "parentId" not in row:
            raise UnknownRow

    def _message(self, message: Json) -> Iterator[Observation]:
        role, text = string(message, "role"), spoken(message.get("content"))
        if role == "user":
            yield {"kind": "prompt", "text": text}
        elif role == "assistant":
            kind = _ENDINGS.get(string(message, "stopReason"), "reply")
            if text or kind != "note":
                yield {"kind": kind, "text": string(message, "errorMessage") or text}
            for block in items(message, "content"):
                if string(block, "type") == "toolCall":
                    self.open_call(
                        string(block, "id"), string(block, "name"), block.get("arguments")
                    )
        elif role == "toolResult":
            # Only the exit code of a failure is written down.
            result, error = ({}, text) if message.get("isError") else ({"exit_code": 0}, None)
            call = string(message, "toolCallId")
            yield from self.close_call(AGENT, call, {**result, "output": text}, error)


FORMAT = PiTranscript
