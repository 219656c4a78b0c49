"""Snapshots, collection, and mending the bucket and its mirror."""

import os
import shutil
import time

import pytest

from memwiki.core.errors import MemwikiError
from memwiki.sync.exchange import TIDY_EVERY_SECONDS, SyncReport
from memwiki.sync.protocol import upload
from memwiki.sync.protocol.collect import GRACE_SECONDS
from tests.sync.machines import PAGE, mirror_of
from tests.sync.stores import Watched


@pytest.fixture
def frequent_snapshots(monkeypatch):
    monkeypatch.setattr(upload, "FEWEST_RECORDS_PER_SNAPSHOT", 5)


@pytest.fixture
def no_lag(store):
    store.lag = 0


def turns(machine, count):
    for _ in range(count):
        machine.write(PAGE, f"{time.time_ns()}\n{machine.read(PAGE).partition(chr(10))[2]}")
        machine.sync()


def age(folder, seconds):
    for file in folder.iterdir():
        os.utime(file, (time.time() - seconds,) * 2)


@pytest.fixture(autouse=True)
def history(desk):
    desk.write(PAGE, "first\nmiddle\nlast\n")
    desk.sync()


@pytest.mark.usefixtures("frequent_snapshots")
def test_a_first_pull_starts_at_the_last_snapshot(desk, laptop, store):
    turns(desk, 22)
    watched = Watched(store)
    laptop.sync(store=watched)
    assert laptop.files() == desk.files()
    assert len(watched.requests) <= 6 < len(store.list("records"))


@pytest.mark.usefixtures("frequent_snapshots")
def test_a_machine_away_for_weeks_still_merges_without_a_clash(desk, laptop, store):
    desk.write("global/deleted.md", "soon gone\n")
    desk.sync()
    laptop.sync()
    laptop.write(PAGE, "first\nmiddle\nLAST\n")
    desk.delete("global/deleted.md")
    turns(desk, 6)
    old = {entry.name for entry in store.list("records")}
    age(store.root / "records", GRACE_SECONDS + 60)
    turns(desk, 6)
    assert old.isdisjoint(entry.name for entry in store.list("records"))

    assert laptop.sync().conflicts == []
    assert laptop.files() == {PAGE: desk.read(PAGE).replace("last", "LAST").encode()}


@pytest.mark.usefixtures("frequent_snapshots")
def test_a_fast_clock_does_not_shorten_the_grace(desk, store, monkeypatch):
    before = {entry.name for entry in store.list("records")}
    future = time.time() + 10 * GRACE_SECONDS
    monkeypatch.setattr(time, "time", lambda: future)
    turns(desk, 6)
    assert before < {entry.name for entry in store.list("records")}


def test_what_is_needed_is_never_collected(desk, laptop, store):
    turns(desk, 2)
    age(store.root / "records", 10 * GRACE_SECONDS)
    desk.sync(repair=True)
    assert len(store.list("records")) == 3
    assert laptop.sync().pulled == [PAGE]


def test_an_emptied_bucket_is_filled_again_and_deletes_nothing(desk, laptop, store):
    for folder in store.root.iterdir():
        shutil.rmtree(folder)
    assert desk.sync() == SyncReport(pushed=[PAGE])
    laptop.sync()
    assert laptop.files() == desk.files() == mirror_of(store) != {}


def test_a_bucket_rolled_back_gets_the_later_changes_again(desk, laptop, store, tmp_path):
    shutil.copytree(store.root, tmp_path / "earlier")
    desk.delete(PAGE)
    desk.write("global/later.md", "later\n")
    desk.sync()
    shutil.rmtree(store.root)
    shutil.copytree(tmp_path / "earlier", store.root)
    desk.sync()
    laptop.sync()
    assert laptop.files() == mirror_of(store) == {"global/later.md": b"later\n"}


@pytest.mark.usefixtures("no_lag")
@pytest.mark.parametrize("folder", ["records", "packs"])
@pytest.mark.parametrize("harm", [os.unlink, lambda file: file.write_bytes(b"tampered")])
def test_damage_is_refused_then_mended_by_a_machine_that_has_it(desk, laptop, store, folder, harm):
    desk.write("global/large.md", "text\n" * upload.LARGEST_INLINE)
    desk.sync()
    turns(desk, 1)
    harm(max((store.root / folder).iterdir(), key=lambda file: file.stat().st_size))

    with pytest.raises(MemwikiError, match="missing or damaged"):
        laptop.sync()
    desk.sync()
    laptop.sync()

    assert laptop.files() == desk.files()
    assert len(store.list("heads")) == 1


def test_the_daily_check_mends_damage_before_anyone_meets_it(desk, laptop, store, monkeypatch):
    shutil.rmtree(store.root / "records")
    store.put(f"wiki/{PAGE}", b"first\nmeddle\nlast\n")
    tomorrow = time.time() + TIDY_EVERY_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    desk.sync()
    laptop.sync()
    assert laptop.files() == mirror_of(store) == {PAGE: b"first\nmiddle\nlast\n"}


@pytest.mark.usefixtures("no_lag")
def test_a_repair_saves_what_is_left_when_no_machine_has_the_rest(desk, laptop, new_machine, store):
    (first,) = (store.root / "records").iterdir()
    desk.write("global/later.md", "later\n")
    desk.sync()
    first.unlink()
    with pytest.raises(MemwikiError, match="--repair"):
        laptop.sync()

    laptop.sync(repair=True)

    assert new_machine("newcomer").sync() == SyncReport(pulled=["global/later.md"])


def test_files_that_a_synced_drive_delivers_late_are_waited_for(desk, laptop, store, tmp_path):
    laptop.sync()
    delivered = set((store.root / "records").iterdir())
    turns(desk, 1)
    (late,) = set((store.root / "records").iterdir()) - delivered
    turns(desk, 1)
    late.rename(tmp_path / "on its way")

    watched = Watched(store)
    assert "Sync again later" in laptop.sync(store=watched).warnings[0]
    assert {verb for verb, _ in watched.requests} == {"list", "get"}
    (tmp_path / "on its way").rename(late)
    assert laptop.sync() == SyncReport(pulled=[PAGE])


def test_only_a_repair_deletes_mirror_files_that_no_record_knows(desk, laptop, store):
    for folder in ("heads", "records"):
        shutil.rmtree(store.root / folder)
    laptop.write("global/mine.md", "mine\n")
    laptop.purge("global/other.md")  # which makes it check the whole mirror
    laptop.sync()
    assert PAGE in mirror_of(store)
    assert PAGE not in laptop.files()

    laptop.sync(repair=True)
    assert mirror_of(store) == laptop.files()
