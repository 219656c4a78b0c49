"""When a handoff stops being open: its work was merged or given up, or it grew old."""

import json
import re
import time
from unittest import mock

import pytest

from memwiki.pipeline import refresh
from memwiki_hooks import compiler
from memwiki_hooks.sanitize import Sanitizer
from memwiki_hooks.settings import Settings
from tests.support.sessions import Session, ask, commit_all, compile_, git, refusal, run

TITLE = "Port the exporter"


def reasons(folder):
    """For each title, why it is closed, or None."""
    rows = ask("handoff", "list", "--all", folder=folder)
    assert all((row["state"] == "closed") == bool(row["reason"]) for row in rows)
    return {row["title"]: row["reason"] for row in rows}


def committed(folder, branch="", then=lambda session: None, reply="It streams now."):
    """A session that makes two commits."""
    if branch:
        git(folder, "switch", "--create", branch)
    session = Session(folder)
    session.prompt("port the exporter")
    for path, subject in (("export.py", TITLE), ("rows.py", "Stream the rows")):
        session.edit(path)
        session.shell(f"git commit -am '{subject}'", commit_all(folder, subject))
    then(session)
    session.stop(reply)
    session.end()
    compile_()
    return session


def move_main_on(folder):
    git(folder, "switch", "main")
    (folder / "other.py").write_text(f"{time.time()}\n")
    commit_all(folder, "Other work")


def merge(folder, how, branch="port"):
    if how == "fast-forward":
        git(folder, "switch", "main")
    else:
        move_main_on(folder)
    if how == "rebase":
        git(folder, "cherry-pick", f"main..{branch}")
    else:
        git(folder, "merge", "--squash" if how == "squash" else "--no-edit", branch)
    if how == "squash":
        commit_all(folder, "Everything at once")


def drop(folder, branch="port"):
    git(folder, "switch", "main")
    git(folder, "branch", "-D", branch)


def forget_facts(home):
    """As memwiki 0.1 left a handoff."""
    (file,) = home.wiki.glob("projects/*/sessions/facts/*.json")
    file.unlink()


def days_ago(days):
    return mock.patch("time.time", return_value=time.time() - days * 86400)


@pytest.mark.parametrize("how", ["fast-forward", "merge", "rebase", "squash"])
@pytest.mark.parametrize("has_facts", [True, False])
def test_merged_work_is_closed(shop, home, how, has_facts):
    committed(shop, "port")
    if not has_facts:
        forget_facts(home)
    assert reasons(shop) == {TITLE: None}

    merge(shop, how)

    assert reasons(shop) == {TITLE: "merged"}
    assert "closed (merged)" in run("handoff", "list", "--all", folder=shop)


def test_a_branch_that_grew_before_it_was_squashed_counts_too(shop):
    committed(shop, "port")
    (shop / "rows.py").write_text("after review\n")
    commit_all(shop)
    merge(shop, "squash")

    assert reasons(shop) == {TITLE: "merged"}


def test_a_pull_request_is_known_by_its_number(shop):
    def open_request(session):
        url = "https://github.com/team/shop/pull/12"
        session.shell(f"gh pr create --title '{TITLE}' --body Streams", url)

    committed(shop, "port", open_request)
    git(shop, "switch", "main")
    commit_all(shop, "Prepare for #12 (#112)")
    assert reasons(shop) == {TITLE: None}

    commit_all(shop, "Streaming, as changed in review (#12)")

    assert reasons(shop) == {TITLE: "merged"}


@pytest.mark.parametrize(
    "left",
    [
        {"then": lambda session: session.tool("Edit", file_path=f"{session.folder}/rows.py")},
        {"then": lambda session: session.shell("pytest", "1 failed", exit=1)},
        {"reply": "It streams now. Should the importer do the same?"},
    ],
    ids=["edit", "check", "question"],
)
def test_what_is_left_open_survives_a_merge_and_the_end_of_the_branch(shop, left):
    committed(shop, "port", **left)
    merge(shop, "merge")
    drop(shop)

    assert reasons(shop) == {TITLE: None}


@pytest.mark.parametrize("has_facts", [True, False])
def test_an_empty_branch_is_not_merged_and_its_edits_outlive_it(shop, home, has_facts):
    git(shop, "switch", "--create", "port")
    Session(shop).work("port the exporter")
    compile_()
    if not has_facts:
        forget_facts(home)
    assert reasons(shop) == {TITLE: None}
    drop(shop)
    assert reasons(shop) == {TITLE: None}


def test_a_written_handoff_on_an_empty_branch_stays(shop):
    git(shop, "switch", "--create", "port")
    run("handoff", "write", "--body", "Port the exporter", folder=shop)

    assert reasons(shop) == {TITLE: None}


def test_work_on_the_default_branch_ends_only_when_it_is_pushed(shop, tmp_path):
    git(tmp_path, "init", "--bare", "origin.git")
    git(shop, "remote", "add", "origin", tmp_path / "origin.git")
    git(shop, "push", "origin", "main")
    session = committed(shop)
    assert reasons(shop) == {TITLE: None}

    git(shop, "push", "origin", "main")
    assert reasons(shop) == {TITLE: "merged"}

    session.work("now quote the fields", "quotes.py")
    assert reasons(shop) == {TITLE: None}


def test_a_deleted_branch_ends_its_work_even_if_its_worktree_is_gone(shop, tmp_path):
    git(shop, "worktree", "add", "-b", "port", tmp_path / "port")
    committed(tmp_path / "port")
    git(shop, "worktree", "remove", tmp_path / "port")
    assert reasons(shop) == {TITLE: None}

    drop(shop)

    assert reasons(shop) == {TITLE: "branch-gone"}


@pytest.mark.parametrize("how", ["renamed", "carried on"])
def test_a_branch_that_lives_on_under_another_name_is_not_gone(shop, how):
    committed(shop, "port")
    if how == "renamed":
        git(shop, "branch", "--move", "streaming")
        git(shop, "commit", "--amend", "--message=Reworded")
    else:
        git(shop, "branch", "streaming")
        drop(shop)

    assert reasons(shop) == {TITLE: None}


def test_a_branch_that_another_clone_never_had_is_not_gone(shop, tmp_path):
    git(tmp_path, "clone", shop, "second")
    committed(shop, "port")

    assert reasons(tmp_path / "second") == {TITLE: None}


def test_a_start_asks_git_only_after_a_branch_has_moved(shop, home, monkeypatch):
    catch_ups = []

    def catch_up(_home, folder, _seconds):
        """In this process, and with time to spare, so that a busy machine changes nothing."""
        catch_ups.append(folder)
        return refresh.brief_place(home, Sanitizer(Settings(str(home))).stored_place(folder))

    monkeypatch.setattr(compiler, "catch_up", catch_up)
    monkeypatch.setattr(refresh, "_GIT_SECONDS", 60)
    committed(shop, "feature/port")
    assert all(TITLE in Session(shop).start() for _ in range(2))
    assert len(catch_ups) == 1

    drop(shop, "feature/port")

    assert TITLE not in Session(shop).start()


def test_old_handoffs_age_out_except_the_newest(shop):
    for days, task in ((50, "port the exporter"), (40, "add a dark theme")):
        with days_ago(days):
            Session(shop).work(task)
    assert reasons(shop) == {TITLE: "aged", "Add a dark theme": None}

    Session(shop).work("rename the billing module")

    assert reasons(shop)["Add a dark theme"] == "aged"
    assert "theme" not in run("briefing", folder=shop)


def test_a_briefing_and_a_site_made_earlier_notice_the_ageing(shop, home, monkeypatch):
    with days_ago(35):
        Session(shop).work("port the exporter")
    with days_ago(20):
        Session(shop).work("add a dark theme")
        run("compile")
    assert "2 open handoffs" in (home.site / "index.html").read_text()
    with mock.patch.object(compiler, "catch_up") as catch_up:
        Session(shop).start()
    catch_up.assert_called_once()

    run("compile")

    assert "1 open handoff<" in (home.site / "index.html").read_text()


def test_many_are_closed_at_once(shop):
    with days_ago(10):
        Session(shop).work("port the exporter")
    Session(shop).work("add a dark theme")
    Session(shop).work("rename the billing module")
    date = time.strftime("%F", time.gmtime(time.time() - 5 * 86400))

    assert "not a date" in refusal("handoff", "close", "--before", "soon", folder=shop)
    assert "only one" in refusal("handoff", "close", "abc", "--all", folder=shop)
    assert run("handoff", "close", "--before", date, folder=shop) == "Closed 1 handoff.\n"
    assert reasons(shop)[TITLE] == "by-hand"
    assert run("handoff", "close", "--all", folder=shop) == "Closed 2 handoffs.\n"
    assert ask("handoff", "list", folder=shop) == []


def test_every_count_agrees(shop, home):
    session = Session(shop).work("port the exporter")
    own = ("--agent", session.agent, "--session", session.name)
    run("handoff", "write", "--body", "Quoting is left to do.", *own, folder=shop)
    folder = session.handoff.parent
    for number in range(70):
        (folder / f"2026-01-05-codex-{number:012x}.md").write_text(f"# Work {number}\n")
    run("compile")

    assert len(ask("handoff", "list", folder=shop)) == 72
    assert ask("status", folder=shop)["open_handoffs"] == 72
    assert re.search(r"(\d+) open handoffs", (home.site / "index.html").read_text())[1] == "72"


def test_an_import_leaves_open_only_the_newest_and_last_weeks_unfinished_work(shop, tmp_path):
    sessions = {
        "Port the exporter": (20, "Should it quote fields?"),
        "Add a dark theme": (3, "Should it follow the system?"),
        "Explain the billing module": (2, "It sums the invoices."),
        "Explain the search module": (1, "It ranks the pages."),
    }
    for task, (days, answer) in sessions.items():
        at = time.strftime("%FT%TZ", time.gmtime(time.time() - days * 86400))
        common = {"sessionId": f"s{days}", "cwd": str(shop), "timestamp": at, "version": "2.1.0"}
        reply = {"content": [{"type": "text", "text": answer}], "stop_reason": "end_turn"}
        rows = [
            {"type": "user", "uuid": "a", "parentUuid": None, "message": {"content": task}},
            {"type": "assistant", "uuid": "b", "parentUuid": "a", "message": reply},
        ]
        text = "".join(json.dumps(common | row) + "\n" for row in rows)
        (tmp_path / f"{days}.jsonl").write_text(text)

    run("import", *tmp_path.glob("*.jsonl"))

    assert reasons(shop) == dict(zip(sessions, ["imported", None, "imported", None], strict=True))
