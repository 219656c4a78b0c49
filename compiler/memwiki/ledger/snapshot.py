"""Checksums of a session's edited files, so that a later start can tell what has changed."""

from collections.abc import Sequence

from memwiki_hooks import files
from memwiki_hooks.observation import Observation

MOST_FILES = 30


def take_snapshot(
    observations: Sequence[Observation], checkpoint: Observation
) -> list[Observation]:
    """Catch what formatters and shell commands did to files after the agent's own edits.

    A file written since the checkpoint is not what the agent saw, and keeps its earlier checksum.
    """
    known: dict[str, str] = {}
    for observation in observations:
        for path, checksum in observation.get("checksums", {}).items():
            known.pop(path, None)
            known[path] = checksum
    changed = {
        path: current
        for path in list(known)[-MOST_FILES:]
        if 0 < files.modified_ns(path) / 1e9 <= checkpoint["at"]
        and (current := files.checksum(path)) != known[path]
    }
    if not changed:
        return []
    at, identifier = checkpoint["at"], f"{checkpoint['id']}-snapshot"
    return [{"id": identifier, "at": at, "kind": "snapshot", "checksums": changed}]
