"""After a lost replica or a restored backup, nothing clashes with its own past."""

import json
import shutil

import pytest

from memwiki.sync.merge.blocks import stack_blocks
from memwiki.sync.protocol import upload
from memwiki.wiki.generated import generated_text
from tests.support.sessions import Session, compile_, run
from tests.sync.machines import PAGE


@pytest.fixture(params=["records", "a snapshot"])
def bucket_holds(request, monkeypatch):
    if request.param == "a snapshot":
        monkeypatch.setattr(upload, "FEWEST_RECORDS_PER_SNAPSHOT", 1)


@pytest.fixture
def session(desk, shop, monkeypatch):
    monkeypatch.setenv("MEMWIKI_HOME", str(desk.home))
    monkeypatch.setenv("MEMWIKI_REMOTE", desk.config.remote)
    return Session(shop)


def take_turns(session, *numbers):
    for number in numbers:
        prompt = f"Port exporter number {number} to streaming writes"
        session.work(prompt, reply=f"Exporter {number} streams now.", end=False)
        compile_()


def text_of(machine, folder=""):
    return b"".join(text for path, text in machine.files().items() if folder in path).decode()


@pytest.mark.usefixtures("bucket_holds")
@pytest.mark.parametrize("editor", ["desk", "laptop"])
@pytest.mark.parametrize("text", ["one\nTWO\n", "one\n", None])
def test_an_edit_on_one_side_survives_a_lost_replica(desk, laptop, editor, text):
    desk.write(PAGE, "one\ntwo\n")
    desk.sync()
    laptop.sync()
    machine = {"desk": desk, "laptop": laptop}[editor]
    machine.write(PAGE, text) if text else machine.delete(PAGE)
    desk.sync()
    laptop.lose_replica()

    laptop.sync()
    desk.sync()

    # A deletion that was never synced is forgotten, which loses nothing.
    expected = text or ("one\ntwo\n" if editor == "laptop" else None)
    assert desk.files() == laptop.files() == ({PAGE: expected.encode()} if expected else {})


def test_edits_on_both_sides_merge_after_a_lost_replica(desk, laptop):
    desk.write(PAGE, "one\ntwo\nthree\n")
    desk.sync()
    laptop.sync()
    desk.write(PAGE, "ONE\ntwo\nthree\n")
    desk.sync()
    laptop.write(PAGE, "one\ntwo\nTHREE\n")
    laptop.lose_replica()
    laptop.sync()
    assert laptop.read(PAGE) == "ONE\ntwo\nTHREE\n"


@pytest.mark.parametrize(("has_origins", "blocks"), [(True, 1), (False, 2)])
def test_a_session_goes_on_after_a_lost_replica(desk, session, has_origins, blocks):
    take_turns(session, 1, 2)
    desk.lose_replica()
    if not has_origins:
        (desk.home.wiki / ".sync-origins").unlink()
    take_turns(session, 3, 4)
    assert "memwiki:conflict" not in text_of(desk)
    assert session.page.read_text().count("memwiki:begin") == blocks


@pytest.mark.usefixtures("bucket_holds")
def test_a_session_goes_on_from_a_backup(desk, laptop, session, tmp_path):
    take_turns(session, 1, 2)
    backup = desk.clone(tmp_path / "backup")
    take_turns(session, 3, 4)
    laptop.sync()
    backup.clone(desk.home.root)

    take_turns(session, 5, 6)

    laptop.sync()
    for machine in (desk, laptop):
        assert "memwiki:conflict" not in text_of(machine)
        for number in range(1, 7):
            assert f"exporter number {number}" in text_of(machine, "/sessions/")


def test_a_turn_after_a_wipe_costs_the_other_machine_nothing(desk, laptop, session, shop):
    take_turns(session, 1)
    run("write-page", "--path", "notes/a", "--body", "First note", folder=shop)
    run("write-page", "--path", "rules/b", "--body", "A rule", folder=shop)
    session.page.write_text(session.page.read_text() + "\nAdded by hand.\n")
    (record,) = desk.home.wiki.glob("projects/*/project.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"name": "x", "renamed": True}))
    compile_()
    laptop.sync()
    before = laptop.files()
    shutil.rmtree(desk.home.wiki / "projects")

    take_turns(session, 2)

    laptop.sync()
    assert laptop.files().keys() == before.keys()
    assert "memwiki:conflict" not in text_of(laptop)
    for text in ("Added by hand.", '"name": "x"', "exporter number 2"):
        assert text in text_of(laptop)
    assert "--confirm-deletions" in Session(shop).start()


def test_what_two_people_wrote_into_one_block_is_left_to_the_merge():
    base = generated_text({"title": "Work"}, "text\n", "ledger").encode()
    one, other = (base.replace(b"text", word) for word in (b"mine", b"yours"))
    assert stack_blocks(PAGE, base, one, other) is None
