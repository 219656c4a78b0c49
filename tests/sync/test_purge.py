import itertools
from contextlib import suppress

import pytest

from memwiki.core.errors import MemwikiError
from memwiki.sync.fetch import fetched_folder
from memwiki.sync.worktree import checkout
from tests.sync.machines import PAGE, SCOPE, Machine, every_byte_in, mirror_of
from tests.sync.stores import Killed, MemoryStore, dying, interrupted

SECRET = f"{SCOPE}/notes/MARKER-9.md"
SESSION = "codex-0123456789ab"


@pytest.fixture(autouse=True)
def shared(desk, laptop):
    share(desk, laptop)


def share(desk, laptop):
    desk.write(PAGE, "harmless\n")
    for draft in ("first", "second"):
        desk.write(SECRET, f"MARKER-9, {draft} draft\n")
        desk.rebuild_index()
        sync(desk, laptop)


def sync(*machines):
    for machine in machines:
        machine.sync(machine.rebuild_index)
        machine.finish_purges()


def purge(machine, *paths, **options):
    record = machine.purge(*paths, **options)
    machine.rebuild_index()
    return record


def assert_gone(store, *machines):
    assert b"MARKER-9" not in every_byte_in(store)
    for machine in machines:
        assert b"MARKER-9" not in machine.every_byte()
        assert machine.read(PAGE) == "harmless\n"
        assert machine.files() == mirror_of(store)


def test_purged_text_and_names_leave_the_bucket_and_every_machine(desk, laptop, store):
    assert b"MARKER-9" in every_byte_in(store)
    copy = fetched_folder(laptop.home) / SECRET
    copy.parent.mkdir(parents=True)
    copy.write_text("MARKER-9")
    record = purge(desk, SECRET)
    sync(desk)
    assert_gone(store, desk)

    calls = []
    report = laptop.sync(lambda paths: (calls.append(paths), laptop.rebuild_index()))
    laptop.finish_purges()
    assert report.pulled == [SECRET, record]
    assert len(calls) == 1
    assert set(report.pulled) <= set(calls[0])
    assert_gone(store, laptop)


@pytest.mark.parametrize("order", [1, -1])
def test_a_purged_session_stays_gone_despite_late_pages(desk, laptop, store, order):
    purge(desk, SECRET, sessions=[SESSION])
    laptop.write(SECRET, "MARKER-9, edited meanwhile\n")
    laptop.write(f"{SCOPE}/sessions/2031-04/2031-04-05-{SESSION}.md", "MARKER-9, late\n")
    sync(*(desk, laptop)[::order] * 2)
    assert_gone(store, desk, laptop)


@pytest.mark.parametrize("moment", ["records/", "heads/", "wiki/"])
def test_a_push_that_crosses_the_purge_is_cleaned_and_loses_nothing(desk, laptop, store, moment):
    purge(desk, SECRET)
    laptop.write(SECRET, "MARKER-9, on its way\n")
    laptop.write("global/kept.md", "kept\n")
    crossed = interrupted(
        store, lambda: sync(desk), lambda verb, key: verb == "put" and moment in key
    )
    laptop.sync(laptop.rebuild_index, store=crossed)
    laptop.finish_purges()
    assert_gone(store, laptop)
    sync(desk)
    assert desk.read("global/kept.md") == "kept\n"


def test_another_machine_finishes_a_purge_whenever_its_writer_dies(tmp_path):
    for requests in itertools.count(3):
        store = MemoryStore()
        desk, laptop = (Machine(tmp_path / f"{name}{requests}", store=store) for name in "ab")
        share(desk, laptop)
        purge(desk, SECRET)
        with suppress(Killed):
            desk.sync(desk.rebuild_index, store=dying(store, requests))
            break
        sync(laptop)
        assert_gone(store, laptop)
    assert requests > 12


def test_the_path_can_be_used_again_by_whoever_knows_of_the_purge(desk, laptop):
    purge(desk, SECRET)
    desk.write(SECRET, "rewritten\n")
    sync(desk, laptop, desk)
    assert desk.read(SECRET) == laptop.read(SECRET) == "rewritten\n"


def test_a_backup_from_before_the_purge_brings_nothing_back(desk, laptop, store, tmp_path):
    restored = laptop.clone(tmp_path / "restored")
    purge(desk, SECRET)
    sync(desk, restored)
    assert_gone(store, restored)


def test_a_purge_outlives_its_deletion_and_an_emptied_bucket(desk, laptop, store):
    record = purge(desk, SECRET)
    sync(desk)
    desk.delete(record)
    for folder in ("heads", "records", "wiki"):
        for entry in store.list(folder):
            store.delete(f"{folder}/{entry.name}")
    sync(laptop, desk, laptop)
    assert record in laptop.files()
    assert_gone(store, desk, laptop)


def test_a_purge_made_during_a_pull_wins(desk, laptop, store, monkeypatch):
    desk.write("global/new.md", "MARKER-9, arriving\n")
    sync(desk)
    lock = checkout.holding

    def purged_just_before(*arguments):
        monkeypatch.setattr(checkout, "holding", lock)
        purge(laptop, SECRET, "global/new.md")
        return lock(*arguments)

    monkeypatch.setattr(checkout, "holding", purged_just_before)
    sync(laptop)
    assert_gone(store, laptop)


def test_a_damaged_purge_record_stops_the_sync_until_it_is_deleted(desk, laptop):
    record = purge(desk, SECRET)
    sync(desk, laptop)
    laptop.write(record, "{")
    with pytest.raises(MemwikiError, match="damaged"):
        sync(laptop)
    laptop.delete(record)
    sync(laptop)
    assert laptop.files() == desk.files()
