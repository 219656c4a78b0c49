"""Handoffs that are wrong or misdated, ledgers that are behind, and projects in trouble."""

import time
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from memwiki_hooks import health
from tests.support.sessions import Session, ask, compile_, repository, run


def flag_wrong(shop, handoff):
    return run("feedback", "wrong", "--path", f"handoffs/{handoff.name}", folder=shop)


@contextmanager
def clock_ahead(seconds):
    real = time.time
    with patch("time.time", lambda: real() + seconds):
        yield


def test_a_wrong_handoff_is_offered_nowhere(shop):
    Session(shop).work("add a dark theme")
    wrong = Session(shop).work("port the CSV exporter", end=False)
    handoff = wrong.handoff

    assert "No session is offered it" in flag_wrong(shop, handoff)

    assert "dark theme" in handoff.with_name("latest.md").read_text()
    index = (handoff.parents[1] / "index.md").read_text()
    assert f"handoffs/{handoff.name}" not in index
    later = Session(shop)
    told = later.start() + later.prompt("continue to port the CSV exporter")
    assert "dark theme" in told
    assert "CSV" not in told + wrong.start("compact")
    rows = ask("handoff", "list", "--all", folder=shop)
    assert [row["state"] for row in rows if row["flag"] == "wrong"] == ["closed"]


def test_a_wrong_handoff_is_not_inherited(shop):
    handoff = Session(shop).work("port the CSV exporter to streaming").handoff
    successor = Session(shop)
    successor.start()
    successor.work("continue")
    assert "streaming" in run("briefing", folder=shop)
    flag_wrong(shop, handoff)
    assert "streaming" not in run("briefing", folder=shop)


def test_a_wrong_written_handoff_gives_way_to_the_compiled_one(shop):
    session = Session(shop).work("port the CSV exporter")
    who = ("--agent", "claude-code", "--session", session.name)
    run("handoff", "write", "--body", "Delete the billing module next.", *who, folder=shop)
    flag_wrong(shop, next(session.handoff.parent.glob("*-written-*")))
    briefing = run("briefing", folder=shop)
    assert "CSV exporter" in briefing
    assert "billing" not in briefing


def test_a_machine_that_only_fetches_learns_that_a_handoff_is_wrong(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMWIKI_REMOTE", (tmp_path / "remote").as_uri())
    (tmp_path / "remote").mkdir()
    Session(shop).work("add a dark theme")
    flag_wrong(shop, Session(shop).work("port the CSV exporter").handoff)
    run("sync")
    monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / "other"))
    briefing = run("briefing", folder=shop)
    assert "dark theme" in briefing
    assert "CSV" not in briefing


def test_an_older_ledger_replaces_no_newer_text(shop, home):
    session = Session(shop).work("port the CSV exporter", end=False)
    page = session.page
    (ledger,) = home.ledger.glob("*.jsonl")
    backup = ledger.read_bytes()
    session.work("quote the commas", reply="Next, I will escape the semicolons.", end=False)
    before = session.page.read_text(), session.handoff.read_text()
    ledger.write_bytes(backup)

    run("compile", "--rebuild", "--no-site")
    assert (page.read_text(), session.handoff.read_text()) == before

    for prompt in ("sort the columns", "translate the headers"):
        text = session.work(prompt, end=False).page.read_text()
        assert "quote the commas" in text
        assert prompt in text
        assert text.count("memwiki:begin") == 2
    current, _, earlier = run("briefing", folder=shop).partition("Only in an earlier version")
    assert "translate the headers" in current
    assert "semicolons" not in current
    assert "\n## Next steps" not in earlier


@pytest.mark.parametrize("has_date_passed", [False, True])
def test_a_handoff_from_the_future_wins_only_until_the_next(shop, has_date_passed):
    Session(shop).work("add a dark theme")
    compile_()
    with clock_ahead(86400):
        Session(shop).work("port the CSV exporter", end=False)
        compile_()
    briefing = Session(shop).start()
    assert "# Port the CSV exporter" in briefing
    assert "dated in the future" in briefing
    assert "still be running" not in briefing
    assert "in the future" in run("handoff", "list", folder=shop)

    handoff = Session(shop).work("rename the billing module", "billing.py").handoff
    assert "billing" in handoff.with_name("latest.md").read_text()
    with clock_ahead(2 * 86400 * has_date_passed):
        assert "# Rename the billing module" in run("briefing", folder=shop)


def test_fetched_copies_from_the_future_lose_to_later_work(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMWIKI_REMOTE", (tmp_path / "remote").as_uri())
    (tmp_path / "remote").mkdir()
    with clock_ahead(86400):
        Session(shop).work("port the CSV exporter")
        run("write-page", "--path", "status", "--body", "Half ported.", folder=shop)
        compile_()
    monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / "other"))
    assert "Half ported." in run("briefing", folder=shop)

    Session(shop).work("rename the billing module")
    run("write-page", "--path", "status", "--body", "All renamed.", folder=shop)
    briefing = run("briefing", folder=shop)
    assert "# Rename the billing module" in briefing
    assert "All renamed." in briefing


def test_one_projects_trouble_holds_up_no_other(shop, home, tmp_path):
    index = Session(shop).work("port the CSV exporter").handoff.parents[1] / "index.md"
    index.unlink()
    index.mkdir()
    Session(shop).work("add a dark theme")
    other = Session(repository(tmp_path / "zoo", "https://example.org/zoo")).work("feed the zebras")

    assert "zebras" in (other.handoff.parents[1] / "index.md").read_text()
    assert "dark theme" in (index.parent / "handoffs" / "latest.md").read_text()
    assert "index.md" in health.warning(str(home))
    index.rmdir()
    compile_()
    assert "dark theme" in index.read_text()
