"""No sequence of events may fail to compile, and no one session or stage may hold up the rest."""

import itertools
import json
import time
from unittest import mock

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memwiki.core.config import save_settings
from memwiki.ledger import transcript_tail
from memwiki.pipeline.ingest import Ingester
from memwiki_hooks import health, spool
from memwiki_hooks.sanitize import Sanitizer
from memwiki_hooks.settings import Settings
from tests.support.sessions import Session, ask, compile_, invoke, pages, repository, run

TEXTS = st.sampled_from(
    [
        *("", "OK.", "Preface. OK.", "?", "/exit", "/fix it", "```", "- ", "# ", "…", "`", "“”"),
        *("Fix the parser. Do not touch tests.", "Next step: run it.", "Shall I go on?", "yes"),
        *("| a |\n|---|", "1. one\n2. two", "Traceback (most recent call last):\n  File", "東京"),
    ]
) | st.text("ab .:\n`*#-?|[]<>", max_size=12)
SPOKEN = "start prompt note reply interrupt error report compaction recap title end"
COMMANDS = [
    "pytest -q",
    "git commit -m x",
    "git checkout -- a.py",
    "git switch -c b",
    "ls",
    "",
    "'",
]
TODO = st.fixed_dictionaries({"id": st.sampled_from("12"), "text": TEXTS, "status": TEXTS})
ANY_EVENT = {"subagent": st.just("child"), "transcribed": st.just(True)}
EVENTS = st.fixed_dictionaries(
    {"kind": st.sampled_from(SPOKEN.split())}, optional={"text": TEXTS, **ANY_EVENT}
) | st.fixed_dictionaries(
    {
        "kind": st.just("tool"),
        "action": st.sampled_from("run edit read todos todo plan answer other".split()),
    },
    optional={
        **ANY_EVENT,
        "call": st.sampled_from("12"),
        "command": st.sampled_from(COMMANDS),
        "output": TEXTS | st.sampled_from(["[main 1234567] Fix", "1 failed", "error: no"]),
        "ok": st.booleans(),
        "text": TEXTS,
        "files": st.lists(st.sampled_from(["a.py", "/x/b.py"]), max_size=2),
        "todos": st.lists(TODO, max_size=2),
    },
)
_sessions = itertools.count()


def said(kind, text):
    return {"kind": kind, "text": text}


@settings(max_examples=150)
@given(st.lists(EVENTS, max_size=14))
@example([said("prompt", "Fix it"), *[said("note", "OK.")] * 2, said("compaction", "Preface. OK.")])
def test_any_sequence_of_observations_compiles(home, shop, events):
    sanitize, session = Sanitizer(Settings(str(home))), f"s{next(_sessions)}"
    for event in events:
        if safe := sanitize({**event, "session": session, "cwd": str(shop)}):
            where = {"agent": "codex", "at": time.time(), "place": sanitize.place(str(shop))}
            spool.drop(str(home), safe | where)

    assert Ingester(home).drain().failures == []
    assert spool.pending(str(home)) == []


def test_a_session_whose_page_cannot_be_written_waits_and_holds_up_no_other(shop, home, tmp_path):
    stuck, garden = Session(shop).work("port the CSV exporter"), repository(tmp_path / "garden")
    page = stuck.page
    page.unlink()
    page.mkdir()
    stuck.work("then port the JSON exporter")
    Session(garden).work("plant the tulips")

    assert page.name in invoke("compile", "--no-site").stderr
    told_elsewhere = Session(garden).start()
    assert "plant the tulips" in told_elsewhere
    assert "warning" not in told_elsewhere
    assert page.name in Session(shop).start()

    page.rmdir()
    assert "JSON exporter" in stuck.page.read_text()
    assert health.problems(str(home)) == []


def test_a_ledger_of_a_newer_format_holds_up_no_other_session(shop, home):
    session = Session(shop).work("port the CSV exporter")
    compile_()
    (ledger,) = home.ledger.iterdir()
    ledger.write_text(ledger.read_text().replace('"ledger":1', '"ledger":9'))
    session.work("go on")
    Session(shop).work("plant the tulips")

    assert "Upgrade memwiki" in invoke("compile", "--no-site").stderr
    assert any("tulips" in text for text in pages("handoffs"))


def test_a_site_error_skips_no_later_stage(shop, home, tmp_path):
    Session(shop).work("port the CSV exporter")
    home.site.mkdir()
    (home.site / "index.html").write_text("someone else's")
    save_settings(home, "vectors", {"enabled": True, "model": str(tmp_path)})

    failure = invoke("compile").stderr

    assert "is not memwiki's" in failure
    assert {problem["stage"] for problem in health.problems(str(home))} == {"site", "vectors"}


def test_a_page_that_the_site_cannot_take_keeps_no_other_off_it(shop, home):
    for name in "abc":
        run("write-page", "--path", f"notes/{name}.md", "--body", f"Text {name}", folder=shop)
    (project,) = home.wiki.glob("projects/*")
    notes = home.site / "projects" / project.name / "notes"
    (notes / "a.html").mkdir(parents=True)

    assert "notes/a" in invoke("compile").stderr
    assert (notes / "c.html").exists()


@pytest.fixture
def long_session(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(transcript_tail, "LONG_BYTES", 1000)
    rows = [
        {"type": "assistant", "message": {"content": f"The cause is number {number}."}}
        for number in range(1200)
    ]
    (transcript := tmp_path / "long.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in rows))
    return Session(shop, transcript_path=str(transcript)).work("port the CSV exporter")


def test_a_long_transcript_lets_other_projects_pass(long_session, home, tmp_path):
    garden, read_piece, seen = repository(tmp_path / "garden"), transcript_tail.Tail.read_piece, []

    def meanwhile(tail):
        if not seen:
            Session(garden).work("plant the tulips")
        seen.append(any("tulips" in text for text in pages("handoffs")))
        return read_piece(tail)

    with mock.patch.object(transcript_tail.Tail, "read_piece", meanwhile):
        Ingester(home).drain()

    assert seen == [False, True, True]
    assert spool.pending(str(home)) == []
    assert "number 1199" in long_session.page.read_text()


def test_a_long_transcript_that_was_cut_short_is_read_by_the_next_compile(long_session, home):
    killed = mock.patch.object(transcript_tail.Tail, "append_to", side_effect=KeyboardInterrupt)
    with killed, pytest.raises(KeyboardInterrupt):
        Ingester(home).drain()

    assert "number 1199" in long_session.page.read_text()
    (project,) = ask("project", "list")
    assert project["identity"].startswith("commit:")


def test_turns_keep_their_order_when_the_clock_is_set_back_between_compiles(shop):
    session, hour_ago = Session(shop).work("port the CSV exporter", end=False), time.time() - 3600
    ticks = itertools.count(int(hour_ago * 1e9), 1000)
    with (
        mock.patch("time.time", return_value=hour_ago),
        mock.patch("time.time_ns", ticks.__next__),
    ):
        session.work("then port the JSON exporter", reply="JSON is ported.")

    page = session.page.read_text()

    assert page.index("> port the CSV") < page.index("> then port the JSON")
