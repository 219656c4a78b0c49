"""Purged text is nowhere, and does not come back."""

import json
import subprocess

import pytest

from tests.support.sessions import Session, ask, files_below, git, pages, refusal, run

MARKER = "markerninezq"


def traces(home):
    """Where the marker is, in any file or any object that git has."""
    found = [
        path
        for path, content in files_below(home.root).items()
        if MARKER.encode() in content.lower() + path.encode()
    ]
    objects = subprocess.run(
        ["git", "-C", home.wiki, "cat-file", "--batch-all-objects", "--batch"],
        capture_output=True,
        check=True,
    )
    return found + ["history"] * (MARKER.encode() in objects.stdout.lower())


@pytest.fixture
def session(shop, home):
    Session(shop).work("port the CSV exporter")
    session = Session(shop).work(f"rename the flag to {MARKER}")
    who = ("--agent", "claude-code", "--session", session.name)
    run("handoff", "write", "--body", f"Finish renaming to {MARKER}.", *who, folder=shop)
    Session(shop).start()
    run("compile")
    run("history", folder=shop)
    assert {it.partition("/")[0] for it in traces(home)} == {
        "wiki",
        "ledger",
        "cache",
        "site",
        "history",
    }
    return session


def test_a_session_is_previewed_then_purged_and_stays_purged(session, shop, home, tmp_path):
    before = files_below(home.wiki)
    preview = run("purge", "--session", session.name, folder=shop)
    assert all(it in preview for it in ("ledger/", "sessions/", "Out of reach", "--confirm"))
    assert files_below(home.wiki) == before

    with next(home.wiki.glob("projects/*/handoffs/latest.md")).open("a") as copy:
        copy.write("A line added by hand.\n")
    run("purge", "--session", session.name, "--confirm", folder=shop)
    assert traces(home) == []

    session.work(f"a late word on {MARKER}")
    row = {
        "type": "user",
        "sessionId": session.name,
        "cwd": str(shop),
        "message": {"content": f"fix {MARKER}"},
    }
    (tmp_path / "t.jsonl").write_text(json.dumps(row))
    run("import", tmp_path / "t.jsonl")
    run("compile")
    assert traces(home) == []
    assert "port the CSV exporter" in Session(shop).start()
    assert git(home.wiki, "fsck", "--no-dangling") == ""
    assert "/sessions/" in git(home.wiki, "ls-tree", "-r", "--name-only", "HEAD")


def test_a_purged_project_can_start_anew(session, shop, home):
    run("write-page", "--project", "other", "--path", "notes/a", "--body", "This stays.")

    run("purge", "--project", "shop", "--confirm")

    assert traces(home) == []
    assert [it["name"] for it in ask("project", "list")] == ["other"]
    Session(shop).work("add a dark theme")
    run("compile")
    assert len(pages("sessions")) == 1


def test_a_page_goes_with_its_old_versions_and_its_feedback(shop, home):
    path = f"notes/größe {MARKER}.md"
    for page in (path, "notes/other.md"):
        for version in (1, 2):
            body = f"Version {version} of {page}."
            run("write-page", "--path", page, "--body", body, folder=shop)
    run("feedback", "stale", "--path", path, "--note", f"{MARKER} has changed", folder=shop)
    run("compile")
    run("read-page", "--path", path, folder=shop)
    run("delete-page", "--path", path, folder=shop)

    run("purge", "--path", path, "--confirm", folder=shop)

    assert traces(home) == []
    assert "no earlier version" in refusal("restore-page", "--path", path, folder=shop)
    run("restore-page", "--path", "notes/other.md", folder=shop)
    assert "Version 1" in run("read-page", "--path", "notes/other.md", folder=shop)
    run("write-page", "--path", path, "--body", "A new page.", folder=shop)
    run("compile")
    assert "A new page." in run("read-page", "--path", path, folder=shop)


def test_a_purge_reaches_another_machine_and_the_bucket(
    session, shop, home, bucket, tmp_path, monkeypatch
):
    for name, value in bucket.env.items():
        monkeypatch.setenv(name, value)
    first, second = home, type(home)(tmp_path / "second")

    def on(machine, *command):
        monkeypatch.setenv("MEMWIKI_HOME", str(machine))
        return run(*command, folder=shop)

    on(first, "compile")
    on(second, "compile")
    assert "history" in traces(second)
    on(second, "purge", "--session", session.name, "--confirm")
    on(second, "sync")
    on(first, "compile")

    assert traces(first) == traces(second) == []
    assert not [key for key in bucket.keys() if MARKER.encode() in bucket.read(key)]  # noqa: SIM118


def test_an_unknown_target_is_refused(shop):
    assert "No session 'x1'" in refusal("purge", "--session", "x1", "--confirm", folder=shop)
    assert "no page notes/a.md" in refusal("purge", "--path", "notes/a", "--confirm", folder=shop)
    assert "no project called" in refusal("purge", "--project", "typo", "--confirm")
