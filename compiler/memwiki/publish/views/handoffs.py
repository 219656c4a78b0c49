"""The handoffs of a project that still wait for someone."""

from memwiki.handoffs.offers import Handoff, open_handoffs
from memwiki.publish.reader import Reader
from memwiki.publish.spaces import Space


def waiting_in(reader: Reader, space: Space) -> list[Handoff]:
    """Best first, as for the next session."""
    reader.rely_on(space, ("handoff",))
    reader.needs.add("day")
    return open_handoffs(reader.catalog, list(space.scopes))
