"""Links with which a machine that has only curl can read a file of the mirror."""

from memwiki.core.errors import MemwikiError
from memwiki.core.settings import SyncConfig
from memwiki.sync.protocol.format import LARGEST_FILE, MIRROR
from memwiki.sync.stores.connect import connect
from memwiki.sync.worktree.paths import is_safe

LONGEST_SECONDS = 7 * 24 * 3600  # the limit of S3's signatures


def presigned_url(config: SyncConfig, wiki_path: str, seconds: int) -> str:
    """For a folder remote it is a `file://` link, which does not expire."""
    if not 1 <= seconds <= LONGEST_SECONDS:
        raise MemwikiError("A link can last from 1 second to 7 days. Choose a time between.")
    if not is_safe(wiki_path):
        raise MemwikiError(f"{wiki_path!r} is no path in the wiki. Give one relative to its top.")
    store, key = connect(config), f"{MIRROR}/{wiki_path}"
    if store.get(key, LARGEST_FILE) is None:
        raise MemwikiError(f"The remote does not have {wiki_path} yet. Run `memwiki sync`.")
    return store.link(key, seconds)
