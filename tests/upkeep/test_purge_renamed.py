"""A purge goes by what a file is, not by its name, and checks its own work."""

import re
import shutil

import pytest

from tests.support.sessions import Session, compile_, git, refusal, run
from tests.sync.machines import Machine, every_byte_in
from tests.sync.stores import MemoryStore
from tests.upkeep.test_purge import MARKER, traces


@pytest.fixture
def session(shop):
    Session(shop).work("port the CSV exporter")
    return Session(shop).work(f"rename the flag to {MARKER}")


@pytest.mark.parametrize("notes_origin", [True, False])
def test_renamed_pages_and_stray_copies_go(session, shop, home, notes_origin):
    page, handoff = session.page, session.handoff
    for file in () if notes_origin else (page, handoff):
        file.write_text(re.sub(r"origin: .*\n", "", file.read_text()))
    for name in (".trash/old.md", "global/copy.md~", "global/copy.bak"):
        (home.wiki / name).parent.mkdir(exist_ok=True)
        shutil.copy(page, home.wiki / name)
    for name in ("first.md", f"{MARKER}.md"):
        page, handoff = (file.rename(file.with_name(name)) for file in (page, handoff))
        page.write_text(page.read_text() + "A remark.\n")
        run("history", folder=shop)
    run("compile")
    (home.state / "logs").mkdir()
    (home.state / "logs" / "log").write_text(MARKER)

    run("purge", "--session", session.name, "--confirm", folder=shop)

    assert traces(home) == []
    assert "port the CSV exporter" in run("briefing", folder=shop)


def test_a_page_goes_under_its_former_names_but_their_new_pages_stay(shop, home):
    run("write-page", "--path", "notes/a", "--body", MARKER, folder=shop)
    run("feedback", "stale", "--path", "notes/a", "--note", MARKER, folder=shop)
    (page,) = home.wiki.glob("projects/*/notes/a.md")
    for name in ("b.md", "c.md"):
        run("history", folder=shop)
        page = page.rename(page.with_name(name))
    run("history", folder=shop)
    run("write-page", "--path", "notes/a", "--body", "Another page.", folder=shop)
    (home.wiki / ".trash").mkdir()
    shutil.copy(page, home.wiki / ".trash" / "old.md")
    page.with_name("c.md~").write_text(f"A draft of {MARKER}.")

    run("purge", "--path", "notes/c", "--confirm", folder=shop)

    assert traces(home) == []
    assert "Another page." in run("read-page", "--path", "notes/a", folder=shop)


def test_what_is_left_fails_the_purge_until_it_is_gone(session, shop, home):
    compile_()
    git(home.wiki, "gc")
    (pack,) = home.wiki.glob(".git/objects/pack/*.pack")
    pack.with_suffix(".keep").touch()

    assert "wiki/.git" in refusal("purge", "--session", session.name, "--confirm", folder=shop)
    assert "not complete" in refusal("compile", "--no-site")
    assert "not complete" in run("briefing", folder=shop)
    pack.with_suffix(".keep").unlink()
    compile_()
    assert traces(home) == []


@pytest.mark.parametrize("is_shared_first", [False, True])
@pytest.mark.parametrize("kind", ["session", "note"])
def test_a_rename_on_another_machine_saves_nothing(
    session, shop, home, tmp_path, monkeypatch, kind, is_shared_first
):
    run("write-page", "--path", "notes/a", "--body", "Note notemarkerzq.", folder=shop)
    page = session.page if kind == "session" else next(home.wiki.glob("projects/*/notes/a.md"))
    marker = (MARKER if kind == "session" else "notemarkerzq").encode()
    store = MemoryStore()
    desk, laptop = Machine(home.root, store=store), Machine(tmp_path / "laptop", store=store)

    def sync_and_compile(*machines):
        for machine in machines:
            monkeypatch.setenv("MEMWIKI_HOME", str(machine.home))
            for _ in range(2):
                machine.sync()
                compile_()

    sync_and_compile(desk, laptop)
    there = laptop.home.wiki / page.relative_to(home.wiki)
    there.rename(there.with_name("mine.md"))
    if is_shared_first:
        sync_and_compile(laptop)
    monkeypatch.setenv("MEMWIKI_HOME", str(home))
    target = ("--session", session.name) if kind == "session" else ("--path", "notes/a")
    run("purge", *target, "--confirm", folder=shop)
    sync_and_compile(desk)
    assert marker not in every_byte_in(store) + desk.every_byte()

    sync_and_compile(laptop, desk)
    assert marker not in every_byte_in(store) + desk.every_byte() + laptop.every_byte()
    assert marker.decode() not in git(laptop.home.wiki, "log", "--all", "--patch")
