"""OpenCode's sessions, as `opencode export` prints them. It keeps them all in one database."""

import atexit
import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from memwiki.ledger.transcripts._format import TranscriptFormat, from_milliseconds
from memwiki_hooks.agents import items, mapping, string
from memwiki_hooks.agents.opencode import AGENT
from memwiki_hooks.observation import Json, Kind, Observation
from memwiki_hooks.sanitize import safe_id


class OpenCodeTranscript(TranscriptFormat):
    document_key = "info"

    @staticmethod
    def find_all() -> Iterator[Path]:
        """One export for each session, in a private folder that goes when this process ends."""
        database = Path(AGENT.database_file())
        if not database.is_file():
            return
        folder = tempfile.mkdtemp(prefix="memwiki-opencode-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        try:
            with closing(AGENT.open_database()) as connection:
                for export in _exports(connection):
                    path = Path(folder, f"{safe_id(export['info']['id'])}.json")
                    path.write_text(json.dumps(export), "utf-8")
                    yield path
        except (sqlite3.Error, ValueError):
            yield database  # the importer counts it as a file without a session

    @staticmethod
    def unpack(document: Json) -> Iterator[Json]:
        yield {"opencode": mapping(document, "info")}
        yield from (message for message in items(document, "messages") if isinstance(message, dict))

    @staticmethod
    def time_of(row: Json) -> float:
        return from_milliseconds(mapping(mapping(row, "info"), "time").get("created"))

    @staticmethod
    def recognises(row: Json) -> bool:
        return mapping(row, "opencode").keys() >= {"id", "directory"}

    def read(self, row: Json) -> Iterator[Observation]:
        if session := mapping(row, "opencode"):
            own, parent = string(session, "id"), string(session, "parentID")
            self.session, self.subagent = parent or own, parent and own
            self.cwd = string(session, "directory")
        info, parts = mapping(row, "info"), items(row, "parts")
        message = string(info, "id")
        texts = (
            part for part in parts if string(part, "type") == "text" and not part.get("synthetic")
        )
        text = "\n".join(string(part, "text") for part in texts).strip()
        if info.get("role") == "user":
            yield {"kind": "prompt", "id": message, "text": text}
        elif info.get("summary") is True:
            yield {"kind": "compaction", "id": message, "text": text}
        elif text:
            kind: Kind = "reply" if info.get("finish") == "stop" else "note"
            yield {"kind": kind, "id": f"{message} {kind}", "text": text}
        yield from (
            call for part in parts if string(part, "type") == "tool" for call in _call(part)
        )
        if error := mapping(info, "error"):
            is_aborted = error.get("name") == "MessageAbortedError"
            said = string(mapping(error, "data"), "message")
            yield {"kind": "interrupt" if is_aborted else "error", "text": said}


def _call(part: Json) -> Iterator[Observation]:
    state, call = mapping(part, "state"), string(part, "callID")
    if state.get("status") in ("completed", "error"):
        result = {
            "output": state.get("output"),
            "exit_code": mapping(state, "metadata").get("exit"),
        }
        error = string(state, "error") or None
        described = AGENT.observe_call(string(part, "tool"), state.get("input"), result, error)
        yield {"kind": "tool", "id": string(part, "id"), "call": call, **described}


def _exports(database: sqlite3.Connection) -> Iterator[Json]:
    def records(query: str, owner: str) -> list[Json]:
        return [{**json.loads(data), "id": id} for id, data in database.execute(query, [owner])]

    sessions = database.execute("SELECT id, parent_id, directory FROM session").fetchall()
    for session, parent, directory in sessions:
        query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        parts = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id"
        messages = [
            {"info": info, "parts": records(parts, info["id"])} for info in records(query, session)
        ]
        info = {"id": session, "parentID": parent, "directory": directory}
        yield {"info": info, "messages": messages}


FORMAT = OpenCodeTranscript
