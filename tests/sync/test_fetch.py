import time
from dataclasses import replace

import pytest

from memwiki.core.errors import MemwikiError
from memwiki.core.times import day
from memwiki.sync import fetch
from memwiki.sync.fetch import fetch_handoffs, fetched_folder
from memwiki.wiki import layout
from tests.sync.machines import LATEST, SCOPE, config_for

FOLDERS = [SCOPE.partition("/")[2]]
STATUS = f"{SCOPE}/status.md"


@pytest.fixture(params=["bucket", "folder"])
def config(request, config):
    return config_for(request.getfixturevalue("bucket")) if request.param == "bucket" else config


def handoff(number, days_ago=0):
    return f"{SCOPE}/handoffs/{day(time.time() - days_ago * 86400)}-codex-{number:012x}.md"


def fetched(machine):
    folder = fetched_folder(machine.home)
    return {path: (folder / path).read_text() for path, _ in layout.walk(folder)}


def test_a_handoff_reaches_a_machine_that_has_never_synced(desk, laptop, config):
    wanted = {handoff(1): "port it\n", handoff(2, 9): "older\n", LATEST: "best\n", STATUS: "now\n"}
    others = {f"{SCOPE}/handoffs/records/2999-01-01-a.json": "{}", f"{SCOPE}/notes/a.md": "note"}
    for path, text in (wanted | others).items():
        desk.write(path, text)
    desk.sync()

    assert fetch_handoffs(laptop.home, config, FOLDERS) == sorted(wanted)
    assert fetched(laptop) == wanted
    assert not laptop.home.wiki.exists()

    laptop.sync()
    assert fetched(laptop) == {}
    assert laptop.read(handoff(1)) == "port it\n"


def test_only_what_differs_is_copied(desk, laptop, config):
    for path in (handoff(1), handoff(2), STATUS):
        desk.write(path, "first\n")
    desk.sync()
    laptop.sync()
    desk.write(handoff(2), "later\n")
    desk.sync()

    fetch_handoffs(laptop.home, config, FOLDERS)
    assert fetched(laptop) == {handoff(2): "later\n"}


def test_a_busy_month_does_not_hide_today(desk, laptop, config, monkeypatch):
    monkeypatch.setattr(fetch, "_MOST_LISTED", 8)
    for number in range(20):
        desk.write(handoff(number, days_ago=20), "old\n")
    desk.sync()
    desk.write(handoff(99), "today\n")
    desk.sync()

    paths = fetch_handoffs(laptop.home, config, FOLDERS)
    assert handoff(99) in paths
    assert len(paths) == fetch.NEWEST


def test_what_was_purged_here_is_not_fetched_back(desk, config):
    desk.write(handoff(1), "secret\n")
    desk.write(LATEST, "secret\n")
    desk.sync()
    time.sleep(0.02)
    desk.purge(handoff(1), LATEST)

    fetch_handoffs(desk.home, config, FOLDERS)
    assert fetched(desk) == {}


def test_nor_on_a_machine_that_cannot_publish_its_purge(desk, laptop, config):
    desk.write(handoff(1), "secret\n")
    desk.write(handoff(2), "harmless\n")
    desk.write(LATEST, f"---\npath: {handoff(1)}\n---\nsecret\n")
    desk.sync()
    laptop.config = replace(config, read_only=True)
    laptop.purge(handoff(1))
    laptop.sync()
    desk.write(handoff(2), "still harmless\n")
    desk.sync()

    assert fetch_handoffs(laptop.home, config, FOLDERS) == [handoff(2)]


def test_a_store_that_never_answers_is_an_error_not_a_hang(home, silent_bucket):
    with pytest.raises(MemwikiError, match="cannot be reached"):
        fetch_handoffs(home, config_for(silent_bucket), FOLDERS)
