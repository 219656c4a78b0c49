"""Reading a session's transcripts again, for what an earlier memwiki cut or passed over."""

from contextlib import suppress
from pathlib import Path

from memwiki.ledger.store import Header
from memwiki.ledger.transcript_reader import TranscriptReader
from memwiki.ledger.transcripts import formats
from memwiki_hooks.observation import Observation
from memwiki_hooks.sanitize import Sanitizer


def reread(
    header: Header, name: str, cursor: int, known: list[Observation], sanitize: Sanitizer
) -> list[Observation]:
    """`known`, with the transcript's observations as they are read today, each in its place.

    None is dropped, and no turn is added from beyond the cursor.
    """
    fresh: dict[str, Observation] = {}
    is_read_whole = False
    with suppress(OSError):  # agents delete old transcripts
        if (format := formats().get(header.agent)) and Path(name).is_file():
            reader = TranscriptReader(Path(name), format(header.root))
            is_read_whole = reader.unread_bytes == cursor
            for event in reader.observations(sanitize, header.started):
                fresh.setdefault(event["id"], event)
    ids, last = {event["id"] for event in known}, ""
    waiting: list[Observation] = []  # new ones, until a known one shows where they belong
    before: dict[str, list[Observation]] = {}
    for event in fresh.values():
        if event["id"] in ids:
            last = event["id"]
            before[last], waiting = waiting, []
        else:
            waiting.append(event)
    merged: list[Observation] = []
    for event in known:
        merged += [*before.get(event["id"], ()), _renewed(event, fresh.get(event["id"]))]
        merged += waiting if is_read_whole and event["id"] == last else []
    return merged


def _renewed(old: Observation, new: Observation | None) -> Observation:
    """Time and place stay: the repository may have moved since, and some rows have no time."""
    if new is None:
        return old
    renewed = new.copy()
    renewed["at"] = old["at"]
    if "place" in old:
        renewed["place"] = old["place"]
    return renewed
