"""Whether the remote answers us, and nobody else. It only reads, so a monitor may run it often."""

import stat
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

from memwiki.core.errors import MemwikiError, explain
from memwiki.core.settings import SyncConfig
from memwiki.sync.protocol.format import HEADS, MIRROR, RECORDS, SITE
from memwiki.sync.stores.connect import Patience, connect
from memwiki.sync.stores.folder import FolderStore
from memwiki.sync.stores.store import in_parallel

if TYPE_CHECKING:
    from memwiki.sync.stores.s3 import S3Store

Problem = tuple[str, str]  # cause and remedy

_BRISK = Patience(timeout=4, attempts=2)
_MAKE_PRIVATE = "Block public access to the bucket, and remove any policy or ACL that grants it."


def probe(config: SyncConfig) -> list[Problem]:
    try:
        store = connect(config, _BRISK)
        if isinstance(store, FolderStore):
            store.list(HEADS)
            return _probe_folder(store.root)
        return _probe_bucket(store)
    except (MemwikiError, OSError) as error:
        cause, _, remedy = explain(error).partition(". ")
        return [(f"{cause}.", remedy)]


def _probe_bucket(store: "S3Store") -> list[Problem]:
    # A policy can open one folder and not the others, so try a real key in each.
    folders = (MIRROR, RECORDS, SITE)
    keys = list(in_parallel(store.some_key, folders))
    if readable := next(filter(None, keys), None):
        store.get(readable, limit=0)
    samples = [key or f"{folder}/probe" for folder, key in zip(folders, keys, strict=True)]
    is_listable, *are_readable = store.open_to_anyone(samples)
    problems = [(f"Anyone can list {store.remote}.", _MAKE_PRIVATE)] if is_listable else []
    if exposed := [f"{folder}/" for folder in compress(folders, are_readable)]:
        problems.append((f"Anyone can read {', '.join(exposed)} in {store.remote}.", _MAKE_PRIVATE))
    return problems


def _probe_folder(root: Path) -> list[Problem]:
    if all(folder.stat().st_mode & stat.S_IXOTH for folder in (root, *root.parents)):
        return [(f"Every user of this machine can read {root}.", "Run `chmod o-rwx` on it.")]
    return []
