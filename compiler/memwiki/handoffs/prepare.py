"""Preparing all that a session start needs, so that its hook only has to choose and print."""

import re
import time
from contextlib import suppress
from pathlib import Path

from memwiki.core.errors import MemwikiError
from memwiki.core.settings import Config
from memwiki.core.times import day
from memwiki.handoffs.background import (
    REQUESTS,
    background,
    compiled_twin,
    has_gone_on,
    title_of_work,
)
from memwiki.handoffs.headings import Heading
from memwiki.handoffs.offers import Handoff, ages_out_at, best_of_each_session, list_handoffs
from memwiki.handoffs.remains import may_end
from memwiki.handoffs.seen import seen_files
from memwiki.ledger.store import has_ledger
from memwiki.text.terms import slug
from memwiki.wiki import layout
from memwiki.wiki.catalog import Catalog, Only, Order
from memwiki.wiki.dating import is_synced, newest_status, time_of_fetched
from memwiki.wiki.entry import Entry, entry_of
from memwiki.wiki.generated import current_text
from memwiki.wiki.kinds import KIND_OF_FOLDER, KNOWLEDGE
from memwiki.wiki.pages import read_page
from memwiki.wiki.projects import SAME_AS, Project, Projects
from memwiki.wiki.projects.identity import orphans
from memwiki_hooks import files
from memwiki_hooks.briefing import store
from memwiki_hooks.briefing.choice import topics
from memwiki_hooks.briefing.compose import LARGEST_BRIEFING, LARGEST_HANDOFF, cut
from memwiki_hooks.briefing.shapes import Offer, Prepared, Standing

_MOST_OFFERS = 30
_MOST_PAGES = 200
_LARGEST_STATUS = 1500
_WATCHED = ("", "/status.md", "/handoffs/records", *(f"/{folder}" for folder in KIND_OF_FOLDER))


def prepare(catalog: Catalog, projects: Projects, project: Project, config: Config) -> Prepared:
    scopes = projects.scopes(project)
    handoffs = list_handoffs(catalog, scopes, fetched=True)
    offers = []
    for handoff in _worth_offering(handoffs):
        with suppress(OSError, MemwikiError):  # the catalogue will name the page and its fault
            offer, entry = offer_of(handoff, handoffs), handoff.entry
            # What a person wrote has no ledger.
            is_recorded_here = entry.written or has_ledger(catalog.home, entry.session)
            offer["is_local"] = is_recorded_here and entry.machine == config.machine.name
            offer["may_end"] = may_end(handoff, handoffs) and bool(catalog.get(entry.path))
            offers.append(offer)
    now = time.time()
    ageing = (ages_out_at(handoff) for handoff in handoffs if handoff.is_open)
    standing = _standing_entries(catalog, scopes, config)
    everywhere = [*scopes, layout.GLOBAL]
    watched = [scope + inner for scope in everywhere for inner in _WATCHED]
    # Any of the lasting pages may be pinned by hand.
    lasting = catalog.pages(everywhere, KNOWLEDGE, order=Order.ANY, limit=_MOST_PAGES)
    watched += [
        SAME_AS,
        *(offer["path"] for offer in offers),
        *(entry.path for entry in standing + lasting),
    ]
    pages = _standing_pages(catalog.home.wiki, standing, scopes)
    top = catalog.home.cache / "fetched"
    if fetched := _fetched_status(catalog, top, scopes):
        others = [page for page in pages if page["path"] != "status.md"]
        pages = _standing_pages(top, [fetched], scopes) + others
    return {
        "format": store.FORMAT,
        "made": now,
        "expires": min((moment for moment in ageing if moment > now), default=0),
        "project": project.name,
        "offers": offers,
        "pages": pages,
        "notes": _clashes(catalog, scopes) + ([] if offers else _likely_twins(projects, project)),
        "stamps": {path: files.modified_ns(f"{catalog.home.wiki}/{path}") for path in watched},
    }


def offer_of(handoff: Handoff, handoffs: list[Handoff]) -> Offer:
    entry, page = handoff.entry, handoff.page
    # Its link to the session page leads nowhere from inside a prompt.
    text = re.sub(r" \[Whole session\]\(\S+\)", "", current_text(page))
    if entry.flag:
        text = f"Someone has flagged this handoff as {entry.flag}.\n\n{text}"
    witnesses = [page]  # of the files, the latest last
    if twin := compiled_twin(handoff, handoffs):
        witnesses.insert(has_gone_on(twin, handoff), twin.page)
    asked = [handoff.sections.get(heading, "") for heading in (*REQUESTS, Heading.FILES)]
    commit, title = witnesses[-1].text("commit"), title_of_work(handoff, handoffs)
    return {
        "path": entry.path,
        "id": handoff.id,
        "version": entry.version,
        "session": entry.session or entry.path,
        "title": title,
        "text": cut(text, LARGEST_HANDOFF + 100),
        "background": cut(background(handoff, handoffs, text), LARGEST_HANDOFF // 2),
        "agent": entry.agent,
        "worktree": page.text("worktree"),
        "branch": entry.branch,
        "commit": commit if re.fullmatch("[0-9a-f]{7,64}", commit) else "",
        "seen": dict(pair for witness in witnesses for pair in seen_files(witness).items()),
        "updated": handoff.at,
        "dated": entry.updated,
        "ended": entry.ended or entry.written,
        "minor": entry.minor,
        "open": handoff.is_open,
        "title_topics": sorted(topics(title)),
        "topics": sorted(topics("".join(asked) or text)),
    }


def _worth_offering(handoffs: list[Handoff]) -> list[Handoff]:
    """One for each session: the newest open ones, each branch's newest, and the very latest."""
    best = best_of_each_session(handoffs)
    waiting = [handoff for handoff in best if handoff.is_open]
    of_branch = {handoff.entry.branch: handoff for handoff in reversed(waiting)}
    latest = sorted(best, key=lambda handoff: -handoff.at)[:4]  # for a session's own compaction
    wanted = [*waiting[:_MOST_OFFERS], *of_branch.values(), *latest]
    return [handoff for handoff in best if handoff in wanted]


def _standing_entries(catalog: Catalog, scopes: list[str], config: Config) -> list[Entry]:
    """The status note, this person's slots, pins and rules, in that order."""
    everywhere = [*scopes, layout.GLOBAL]

    def select(kinds: list[str] | None, *only: Only) -> list[Entry]:
        order = Order.NEWEST_GLOBAL_LAST
        return catalog.pages(
            everywhere, kinds, Only.READABLE, *only, order=order, limit=_MOST_PAGES
        )

    owners = ("shared", slug(config.slots.operator))
    slots = [
        entry
        for entry in (select(["slot"]) if config.slots.operator else [])
        if slug(entry.inner_path.split("/")[1].removesuffix(".md")) in owners
    ]
    pinned = [
        entry
        for entry in select(None, Only.PINNED)
        if entry.kind != "slot" and not entry.is_derived
    ]
    status = newest_status(catalog, scopes) or newest_status(catalog, [layout.GLOBAL])
    entries = [*([status[0]] if status else []), *slots, *pinned, *select(["rule"])]
    return [entry for entry in dict.fromkeys(entries) if entry.flag != "wrong"]


def _fetched_status(catalog: Catalog, top: Path, scopes: list[str]) -> Entry | None:
    """The bucket's status note, if it is newer than ours."""
    ours, newest = newest_status(catalog, scopes) or (None, -1.0)
    for path in (f"{scope}/status.md" for scope in scopes):
        with suppress(OSError, MemwikiError):
            copy = entry_of(path, read_page(top / path), (top / path).stat().st_mtime)
            if ours and store.is_ahead(ours.updated):
                # The copy is the one that ours replaced, unless the last sync had ours.
                if is_synced(catalog, ours):
                    return copy
            elif time_of_fetched(catalog, copy) > newest:
                return copy
    return None


def _standing_pages(top: Path, entries: list[Entry], scopes: list[str]) -> list[Standing]:
    pages: list[Standing] = []
    room = 3 * LARGEST_BRIEFING  # further pages could only be named
    for entry in entries:
        path = entry.inner_path if entry.scope in scopes else entry.path
        text = None
        if room > 0 and (entry.size < LARGEST_BRIEFING or entry.kind == "status"):
            with suppress(OSError, MemwikiError):
                text = re.sub(r"\A# .*\n+", "", read_page(top / entry.path).prose)
                text = cut(text, _LARGEST_STATUS, path) if entry.kind == "status" else text
                room -= len(text)
        pages.append({"path": path, "version": entry.version, "label": _label(entry), "text": text})
    return pages


def _label(entry: Entry) -> str:
    kind = f"Pinned {entry.kind}" if entry.pinned else entry.kind.capitalize()
    owner = entry.inner_path.split("/")[1].removesuffix(".md") if entry.kind == "slot" else ""
    facts = [owner, day(entry.updated), f"flagged {entry.flag}" if entry.flag else ""]
    title = "" if entry.kind == "status" else f": {entry.title}"
    return f"{kind}{title} ({', '.join(filter(None, facts))})"


def _clashes(catalog: Catalog, scopes: list[str]) -> list[str]:
    everywhere = [*scopes, layout.GLOBAL]
    clashes = catalog.pages(everywhere, None, Only.TROUBLED, limit=5, conflict=True)
    paths = [entry.inner_path for entry in clashes if not entry.is_derived]
    return [f"Sync conflict, both texts kept, in: {', '.join(paths)}."] if paths else []


def _likely_twins(projects: Projects, project: Project) -> list[str]:
    """For a project without any memory: the ones that may be it under another name."""
    if projects.exists(project):
        return []
    notes = [
        f"This folder has no memory, but {other.identity.removeprefix('remote:')} has. If that is "
        f"the same repository, `memwiki project link {other.folder}` joins the two."
        for other in projects.all()
        if _path_on_host(other) == _path_on_host(project) != ""
    ]
    notes += [
        f"This folder has no memory, and the folder of project {orphan.name} is gone. If it "
        f"was moved here, `memwiki project link {orphan.folder}` joins the two."
        for orphan in orphans(projects)
    ]
    return notes[:2]


def _path_on_host(project: Project) -> str:
    """An SSH alias or a mirror gives one repository several hosts."""
    return project.identity.partition("/")[2] if project.identity.startswith("remote:") else ""
