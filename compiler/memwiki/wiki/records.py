"""Small add-only JSON files that say something about a page, without touching the page.

Each is named so that two machines never write different ones under one name.
"""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from memwiki.core.files import write_record
from memwiki.core.times import iso, parse_time
from memwiki.wiki import layout
from memwiki_hooks.files import read_regular
from memwiki_hooks.text import clean, decode, one_line

FORMAT = 1
LARGEST_RECORD = 100_000

PROPOSALS = "sessions/proposals"

_FOLDER_OF_EVENT = {
    "delivered": "handoffs/records",
    "closed": "handoffs/records",
    "helpful": "feedback",
    "stale": "feedback",
    "wrong": "feedback",
    "logged": "log/entries",
    "summarised": "sessions/summaries",
    **dict.fromkeys(("proposed", "applied", "rejected", "outdated", "reverted"), PROPOSALS),
}


class Record(NamedTuple):
    event: str
    page: str  # in the file, relative to the scope; here, relative to the wiki
    at: float
    agent: str = ""
    session: str = ""
    machine: str = ""
    version: str = ""  # of the page at the time
    text: str = ""


def is_record(path: str) -> bool:
    folder, _, name = layout.split(path)[1].rpartition("/")
    return name.endswith(".json") and folder in _FOLDER_OF_EVENT.values()


def add_record(wiki: Path, record: Record, **details: object) -> str:
    """Write a record beside its page, and return its path. Adding one twice changes nothing."""
    scope, page = layout.split(record.page)
    fields = {key: value for key, value in record._asdict().items() if value}
    fields |= {**details, "format": FORMAT, "page": page, "at": iso(record.at)}
    unique = hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:10]
    # A name that holds the session's key lets a purge of that session find the record.
    folder = _FOLDER_OF_EVENT[record.event]
    key = record.session if folder == PROPOSALS else layout.session_key_in(record.page)
    name = "-".join(filter(None, [fields["at"][:10], key, unique]))
    path = f"{scope}/{folder}/{name}.json"
    write_record(wiki / path, fields)
    return path


def read_record(wiki: Path, path: str) -> Record | None:
    """None for a damaged record, or one of a newer format."""
    fields = read_fields(wiki / path)
    if fields.get("format") != FORMAT or fields.get("event") not in list(_FOLDER_OF_EVENT):
        return None
    texts = {key: one_line(clean(str(fields.get(key, "")))) for key in Record._fields}
    at, page = parse_time(texts.pop("at")), f"{layout.split(path)[0]}/{texts.pop('page')}"
    return Record(page=page, at=at, **texts)


def read_fields(path: Path, limit: int = LARGEST_RECORD) -> dict[str, object]:
    """A JSON object that a person or another machine may have written; else an empty one."""
    try:
        fields = json.loads(decode(read_regular(str(path), limit) or b"{}"))
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
