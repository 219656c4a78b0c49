"""What the site shows as one project: all projects that are linked, or the global pages."""

from collections import Counter
from typing import NamedTuple

from memwiki.core.home import Home
from memwiki.wiki import layout
from memwiki.wiki.projects import Projects


class Space(NamedTuple):
    name: str
    scopes: tuple[str, ...]

    @property
    def scope(self) -> str:
        """The folder that holds the overview and the lists."""
        return self.scopes[0]

    @property
    def is_global(self) -> bool:
        return self.scope == layout.GLOBAL


class Section(NamedTuple):
    folder: str
    title: str
    kinds: tuple[str, ...]
    is_chronological: bool = False


GLOBAL_SPACE = Space("Global", (layout.GLOBAL, ""))
SECTIONS = {
    section.folder: section
    for section in (
        Section("sessions", "Sessions", ("session",), is_chronological=True),
        Section("handoffs", "Handoffs", ("handoff",), is_chronological=True),
        Section("decisions", "Decisions", ("decision",)),
        Section("rules", "Rules", ("rule",)),
        Section("procedures", "Procedures", ("procedure",)),
        Section("gotchas", "Gotchas", ("gotcha",)),
        Section("notes", "Notes", ("note", "slot", "status")),
        Section("log", "Log", ("log",), is_chronological=True),
    )
}
SECTION_OF_KIND = {kind: section for section in SECTIONS.values() for kind in section.kinds}


def spaces_by_scope(home: Home) -> dict[str, Space]:
    """Projects of one name are told apart by the id that ends their folder's name."""
    projects, spaces = Projects(home), [GLOBAL_SPACE]
    for project in projects.all():
        family = projects.family(project)
        spaces.append(Space(family[0].name, tuple(member.scope for member in family)))
    names = Counter(space.name for space in set(spaces))
    distinct = (
        space._replace(name=f"{space.name} ({space.scope[-8:]})")
        if names[space.name] > 1 and not space.is_global
        else space
        for space in spaces
    )
    return {scope: space for space in distinct for scope in space.scopes}
