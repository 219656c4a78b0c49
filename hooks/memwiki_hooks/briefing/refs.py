"""Which handoffs have been compared with a clone's branches since those last moved."""

from __future__ import annotations

import os

from memwiki_hooks import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.briefing.shapes import Prepared
    from memwiki_hooks.observation import Place

# Git replaces a ref's file, which renews the time of the folder that holds it.
_WATCHED = ("packed-refs", "reftable", "refs/remotes/origin", "refs/remotes/upstream")


def stamp(place: Place) -> str:
    """Differs once a branch has moved or gone."""
    top = place["git_dir"]
    folders = sorted(folder for folder, _, _ in os.walk(f"{top}/refs/heads"))
    paths = [*folders, *(f"{top}/{name}" for name in _WATCHED)]
    return files.tag(" ".join(str(files.modified_ns(path)) for path in paths))


def judged(home: str, place: Place) -> set[str]:
    """The versions of the handoffs that were found to be still open."""
    noted = files.read_json(_path(home, place))
    return set(str(noted.get("open")).split()) if noted.get("refs") == stamp(place) else set()


def note_judged(home: str, place: Place, refs: str, versions: set[str]) -> None:
    noted = {"refs": refs, "open": " ".join(sorted(versions))}
    if files.read_json(_path(home, place)) != noted:
        files.write_json(_path(home, place), noted)


def may_have_ended(home: str, place: Place, prepared: Prepared) -> bool:
    """Whether an offered handoff may have been merged since anyone looked."""
    versions = {offer["version"] for offer in prepared["offers"] if offer.get("may_end")}
    return bool(versions and place["git_dir"]) and not versions <= judged(home, place)


def _path(home: str, place: Place) -> str:
    return os.path.join(home, "cache", "refs", f"{files.tag(place['git_dir'])}.json")
