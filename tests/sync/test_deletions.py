"""Deletions that look like accidents are held, and what a pull takes away can be put back."""

import json
import os
import shutil
import time
from unittest.mock import patch

import pytest

from memwiki.core.errors import MemwikiError
from memwiki.sync.preview import preview
from memwiki.sync.worktree import missing
from memwiki.sync.worktree.missing import Decision
from memwiki.wiki import editing, history
from memwiki_hooks import health
from tests.sync.machines import SCOPE, every_byte_in, mirror_of
from tests.sync.test_commands import run

NOTES = [f"{SCOPE}/notes/{number}.md" for number in range(14)]
DECISIONS = [f"{SCOPE}/decisions/{number}.md" for number in range(3)]
GLOBAL = ["global/a.md", "global/b.md"]
FILES = {path: f"# Text of {path}\n".encode() for path in NOTES + DECISIONS + GLOBAL}
NEW = f"{SCOPE}/handoffs/new.md"


@pytest.fixture(autouse=True)
def shared(desk, laptop):
    for path, content in FILES.items():
        desk.write(path, content)
    desk.sync()
    laptop.sync()


def sync_all(*machines):
    return [machine.sync() for machine in machines]


def confirm_wipe(desk, folder=SCOPE):
    desk.wipe(folder)
    desk.sync(decision=Decision.CONFIRM)


@pytest.mark.parametrize(
    ("folder", "count"), [("", 19), (SCOPE, 17), (f"{SCOPE}/decisions", 3), ("global", 2)]
)
def test_a_wipe_is_held_while_the_rest_syncs(desk, laptop, store, folder, count):
    desk.wipe(folder)
    desk.write(NEW, "one more turn\n")

    plan = preview(desk.home, desk.config)
    report, _ = sync_all(desk, laptop)

    assert plan.pushed == report.pushed == [NEW]
    assert plan.warnings == report.warnings == desk.sync(expect_edits=False).warnings
    assert laptop.files() == mirror_of(store) == FILES | {NEW: b"one more turn\n"}
    for part in (f" {count} files", "sync --restore", "sync --confirm-deletions"):
        assert part in health.warning(str(desk.home))

    assert len(desk.sync(decision=Decision.RESTORE).restored) == count
    assert desk.files() == laptop.files()
    assert health.problems(str(desk.home)) == []


def test_a_wipe_seen_in_instalments_is_held_whole(desk, laptop, store):
    for start in range(0, 12, 4):
        for path in NOTES[start : start + 4]:
            desk.delete(path)
        report, _ = sync_all(desk, laptop)
    assert " 12 files" in report.warnings[0]
    assert laptop.files() == mirror_of(store) == FILES

    desk.sync(decision=Decision.CONFIRM)
    assert laptop.sync().deleted == sorted(NOTES[:12])


def test_a_few_deletions_now_and_then_are_not_held(desk, laptop):
    for turn in range(3):
        for path in NOTES[turn * 4 : turn * 4 + 4]:
            desk.delete(path)
        with patch("time.time", return_value=time.time() + turn * 2 * missing.PAUSE_SECONDS):
            assert not desk.sync().warnings
    laptop.sync()
    assert laptop.files() == desk.files()


def test_moves_commands_and_purges_are_never_held(desk, laptop):
    (desk.home.wiki / SCOPE / "notes").rename(desk.home.wiki / SCOPE / "moved")
    assert not desk.sync().warnings
    assert laptop.sync().loss == 0
    desk.purge("global")
    for path in desk.files():
        if path.startswith(SCOPE):
            editing.delete_page(desk.home.wiki, path)
    assert not desk.sync().warnings
    laptop.sync()
    assert [path.split("/")[0] for path in laptop.files()] == ["purges"]


def test_a_held_file_that_is_edited_elsewhere_returns(desk, laptop):
    desk.wipe(f"{SCOPE}/decisions")
    desk.sync()
    laptop.write(DECISIONS[0], "edited\n")
    _, report = sync_all(laptop, desk)
    assert desk.read(DECISIONS[0]) == "edited\n"
    assert " 2 files" in report.warnings[0]


@pytest.mark.parametrize("between", ["nothing", "a sync", "losing the replica"])
def test_a_page_written_anew_after_a_wipe_does_not_replace_the_old_one(desk, laptop, between):
    desk.wipe(SCOPE if between == "a sync" else "")
    if between == "a sync":
        desk.sync()
    elif between == "losing the replica":
        desk.lose_replica()
    desk.write(NOTES[0], "written anew\n")
    sync_all(desk, laptop)
    assert {"written anew", f"# Text of {NOTES[0]}"} < set(laptop.read(NOTES[0]).splitlines())


def test_one_command_undoes_a_pull_even_after_later_work(desk, laptop):
    desk.write(GLOBAL[0], "overwritten\n")
    confirm_wipe(desk)
    assert "Deleted 17 files here" in run(laptop, "sync").output
    editing.delete_page(desk.home.wiki, GLOBAL[1])
    desk.write(NEW, "later\n")
    sync_all(desk, laptop)
    listed = json.loads(run(laptop, "sync", "--losses", "--json").output)
    assert [(event["deleted"], event["overwritten"]) for event in listed] == [(1, 0), (17, 1)]
    assert "Would pull 18 files" in run(laptop, "sync", "--undo", "--dry-run").output

    assert "Restored 18 files" in run(laptop, "sync", "--undo").output

    desk.sync()
    assert desk.files().items() >= {path: FILES[path] for path in FILES.keys() - GLOBAL[1:]}.items()
    assert GLOBAL[1] not in desk.files()
    assert "no number 9" in run(laptop, "sync", "--undo", "9").output


def test_the_commands_confirm_and_restore(desk, laptop):
    desk.wipe("global")
    assert "Restored 2 files" in run(desk, "sync", "--restore").output
    assert "No deletion is held" in run(desk, "sync", "--restore").output
    assert "only one" in run(desk, "sync", "--restore", "--confirm-deletions").output
    desk.wipe("global")
    run(desk, "sync", "--confirm-deletions")
    assert laptop.sync().deleted == GLOBAL
    assert "Restored 2 files" in run(desk, "sync", "--undo").output


def test_an_undo_outlasts_the_pruning_of_old_versions(desk, laptop):
    confirm_wipe(desk)
    laptop.sync()
    with patch("time.time", return_value=time.time() + 20 * 86400):
        laptop.sync()
        laptop.sync(undo=0)
    assert laptop.files() == FILES


def test_an_undo_keeps_later_edits(desk, laptop):
    for text in ("a\nb\nc\nd\n", "c\nd\n", "c\nd\nlater\n"):
        desk.write(NOTES[0], text)
        sync_all(desk, laptop)
    laptop.sync(undo=2)
    assert laptop.read(NOTES[0]) == "a\nb\nc\nd\nlater\n"


@pytest.mark.parametrize("has_git", [True, False])
def test_neither_a_restore_nor_an_undo_brings_back_purged_text(
    desk, laptop, new_machine, store, monkeypatch, has_git
):
    holder = new_machine("holder")
    holder.sync()
    holder.wipe(SCOPE)
    if not has_git:
        monkeypatch.setenv("PATH", "")
    holder.sync()
    confirm_wipe(desk, f"{SCOPE}/decisions")
    laptop.sync()
    desk.purge(DECISIONS[0], NOTES[0])
    desk.sync()

    assert laptop.sync(undo=0).restored == DECISIONS[1:]
    holder.sync(decision=Decision.RESTORE)

    laptop.finish_purges()
    holder.finish_purges()
    everything = laptop.every_byte() + holder.every_byte() + every_byte_in(store)
    assert FILES[NOTES[1]] in holder.files().values()
    assert FILES[DECISIONS[0]] not in everything
    assert FILES[NOTES[0]] not in everything


@pytest.mark.parametrize("has_git", [True, False])
def test_what_a_pull_replaces_is_in_the_history(desk, laptop, has_git):
    assert not (laptop.home.wiki / ".git").exists()  # a first pull runs no git
    desk.write(GLOBAL[0], "overwritten\n")
    desk.delete(GLOBAL[1])
    desk.sync()
    with patch.dict(os.environ, {} if has_git else {"PATH": ""}):
        assert bool(shutil.which("git")) == has_git
        laptop.sync()

    for path in GLOBAL:
        assert run(laptop, "restore-page", "--global", "--path", path[7:]).exit_code == 0
        assert laptop.files()[path] == FILES[path]
    assert history.content_at(laptop.home, "HEAD", NOTES[0]) == FILES[NOTES[0]]


def test_keeping_a_replaced_page_leaves_gits_index_alone(desk, laptop):
    history.commit(laptop.home)
    index = laptop.home.wiki / ".git" / "index"
    before = index.stat().st_mtime_ns
    for text in ("second\n", "third\n"):
        desk.write(NOTES[0], text)
        sync_all(desk, laptop)
    assert history.content_at(laptop.home, "HEAD", NOTES[0]) == b"second\n"
    assert index.stat().st_mtime_ns == before


def test_there_is_nothing_to_undo_at_first(laptop):
    with pytest.raises(MemwikiError, match="nothing to undo"):
        laptop.sync(undo=0)
