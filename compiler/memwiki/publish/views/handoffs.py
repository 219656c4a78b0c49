"""The handoffs of a project that still wait for someone."""

from memwiki.handoffs.offers import best_of_each_session, list_handoffs
from memwiki.publish.reader import Reader
from memwiki.publish.spaces import Space
from memwiki.wiki.entry import Entry


def open_handoffs(reader: Reader, space: Space) -> list[Entry]:
    """Best first, as for the next session."""
    reader.rely_on(space, ("handoff",))
    handoffs = best_of_each_session(list_handoffs(reader.catalog, list(space.scopes)))
    waiting = (handoff.entry for handoff in handoffs if handoff.is_open)
    return sorted(waiting, key=lambda entry: (entry.minor, -entry.updated, entry.path))
