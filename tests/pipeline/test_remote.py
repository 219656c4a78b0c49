"""Two machines that share a bucket, as their users see them."""

from urllib.request import urlopen

import pytest

from tests.support.sessions import Session, ask, compile_, invoke, refusal, repository, run


@pytest.fixture
def on(bucket, tmp_path, monkeypatch):
    """Move to a machine, and get its clone."""
    for name, value in bucket.env.items():
        monkeypatch.setenv(name, value)

    def move(machine):
        monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / machine / "memwiki"))
        if not (clone := tmp_path / machine / "src" / machine).exists():
            repository(clone, "git@example.org:team/shop.git")
        monkeypatch.chdir(clone)
        return clone

    return move


def test_handoff_and_status_arrive_before_any_sync_and_by_link(on):
    Session(on("one")).work("port the CSV exporter")
    run("write-page", "--path", "status.md", "--body", "The release is on Friday.")
    assert "Run `memwiki sync`" in refusal("handoff", "url")
    compile_()

    on("two")
    briefing = run("briefing")

    assert "port the CSV exporter" in briefing
    assert "on Friday" in briefing
    with urlopen(run("handoff", "url").strip()) as response:
        assert b"port the CSV exporter" in response.read()


def test_deliveries_feedback_pins_links_and_clashes_travel(on):
    Session(on("one")).work("port the CSV exporter")
    run("write-page", "--path", "decisions/db", "--body", "We use CSV.")
    run("write-page", "--path", "notes/a", "--body", "An old note.", "--project", "old")
    compile_()
    clone = on("two")
    compile_()
    Session(clone, "codex").start()
    run("write-page", "--path", "decisions/db", "--body", "We use SQLite.", "--pinned")
    run("project", "link", "old")
    run("feedback", "stale", "--path", "notes/a")
    compile_()

    on("one")
    run("write-page", "--path", "decisions/db", "--body", "We use PostgreSQL.")
    compile_()

    assert ask("handoff")["deliveries"][0]["agent"] == "codex"
    assert ask("read-page", "--path", "notes/a")["flag"] == "stale"
    briefing = run("briefing")
    assert all(it in briefing for it in ("Sync conflict", "SQLite", "PostgreSQL"))
    assert "decisions/db.md" in run("status")
    assert "Conflict" in invoke("doctor").output
    run("write-page", "--path", "decisions/db", "--body", "We use SQLite.")
    assert ask("status")["conflicts"] == []


def test_the_site_is_uploaded_only_on_request(on, bucket, tmp_path):
    Session(on("one")).work("port the CSV exporter")
    run("compile")
    assert "site/index.html" not in bucket.keys()  # noqa: SIM118

    (tmp_path / "one" / "memwiki" / "config.toml").write_text("[site]\nupload = true\n")
    run("compile")

    assert b"Port the CSV exporter" in bucket.read("site/index.html")
