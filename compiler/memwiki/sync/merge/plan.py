"""The one decision of sync: what several live versions of a file become. Pure."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from memwiki.sync.merge.contents import Merged, merge
from memwiki.sync.protocol.format import Version, derived_id, hash_of

History = Mapping[str, Version]  # the known versions of one path, by id


class Step(NamedTuple):
    """A new version, which retires its parents."""

    version: Version
    content: bytes
    clashed: bool = False


def plan_merges(
    live: Mapping[Version, bytes], history: History, content_of: Callable[[str], bytes | None]
) -> Iterator[Step]:
    """Merge in the order of ids, so that machines that do it at once write the same versions."""
    known = dict(history)
    (one, content), *others = sorted(live.items())
    for other, other_content in others:
        behind_one, behind_other = _ancestors(one, known), _ancestors(other, known)
        if _adds_nothing(other, behind_one, known):
            merged = Merged(content)
        elif _adds_nothing(one, behind_other, known):
            merged = Merged(other_content)
        else:
            base = common_base(one, other, known, content_of)
            merged = merge(one.path, base, content, other_content)

        parents, content = (one.id, other.id), merged.content
        merge_id = derived_id(parents, hash_of(content))
        at = max(one.modified, other.modified)
        one = Version(merge_id, one.path, hash_of(content), parents, is_merge=True, modified=at)
        known[merge_id] = one
        yield Step(one, content, merged.clashed)
        for path, extra in merged.beside:
            added = Version(derived_id(merge_id, path), path, hash_of(extra), modified=at)
            yield Step(added, extra)


def common_base(
    one: Version, other: Version, known: History, content_of: Callable[[str], bytes | None]
) -> bytes | None:
    common = _ancestors(one, known) & _ancestors(other, known)
    bases = (content_of(base.content) for base in _latest(common, known))
    return next((found for found in bases if found is not None), None)


def _ancestors(version: Version, known: History) -> set[str]:
    """With the version itself, and with parents of which only the id is left."""
    found, unvisited = {version.id}, [version]
    while unvisited:
        parents = set(unvisited.pop().parents) - found
        found |= parents
        unvisited += [known[parent] for parent in parents if parent in known]
    return found


def _adds_nothing(version: Version, included: set[str], known: History) -> bool:
    """Whether it only merges edits that are included already, perhaps in another order."""
    for missing in _ancestors(version, known) - included:
        found = known.get(missing)
        if not (found and found.is_merge and found.parents):
            return False
    return True


def _latest(ids: set[str], known: History) -> list[Version]:
    """Those of these versions that none of the others has followed."""
    versions = [known[each] for each in sorted(ids) if each in known]
    followed = {parent for version in versions for parent in version.parents}
    return [version for version in versions if version.id not in followed]
