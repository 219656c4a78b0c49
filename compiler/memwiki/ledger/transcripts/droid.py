"""Factory Droid's sessions."""

from collections.abc import Iterator
from pathlib import Path

from memwiki.ledger.transcripts._blocks import BlockTranscript
from memwiki.ledger.transcripts._format import UnknownRow
from memwiki_hooks.agents import mapping, string
from memwiki_hooks.agents.droid import AGENT
from memwiki_hooks.observation import Json, Observation


class DroidTranscript(BlockTranscript):
    @staticmethod
    def find_all() -> Iterator[Path]:
        return Path(AGENT.folder(), "sessions").rglob("*.jsonl")

    @staticmethod
    def recognises(row: Json) -> bool:
        return row.get("type") == "session_start" and row.keys() >= {"id", "owner"}

    def read(self, row: Json) -> Iterator[Observation]:
        kind, message = string(row, "type"), mapping(row, "message")
        if kind == "session_start":
            self.session, self.cwd = string(row, "id"), string(row, "cwd") or self.cwd
        elif kind == "message":
            # What only the user or only the model sees was not said by either.
            if not string(row, "id").startswith("context-") and "visibility" not in message:
                yield from self.read_message(AGENT, message)
        elif kind not in ("agent_turn_outcome", "todo_state", "compaction_state", "session_end"):
            raise UnknownRow


FORMAT = DroidTranscript
