"""What real clients sent and wrote, replayed without them."""

import json
from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwiki.core.home import Home
from memwiki.ledger.store import Ledger
from memwiki.ledger.transcript_reader import TranscriptReader, identify
from memwiki.ledger.transcripts import formats
from memwiki.ledger.transcripts._format import UnknownRow
from memwiki.sessions.timeline import merge
from memwiki_hooks.main import BadCall, handle
from tests.support.recordings import RECORDINGS, replay
from tests.support.sessions import pages, run

TRANSCRIPTS = {path.parent.name: path for path in sorted(RECORDINGS.glob("*/session.transcript.*"))}
HOOKED = {  # a remark between tool calls, and the number of calls
    "gemini-cli": ("The format string has no offset", 9),
    "qwen-code": ("Ich stelle den Fehler zuerst nach", 8),
    "copilot": ("Trying a table constraint", 10),
}


def events():
    [path] = Home.open().ledger.iterdir()
    return merge(Ledger.load(path).observations)


def calls():
    return [
        (it["action"], it.get("command"), it.get("ok"), it.get("exit"), it.get("todos"))
        for it in events()
        if it["kind"] == "tool"
    ]


@pytest.mark.parametrize("agent", HOOKED)
@pytest.mark.parametrize("reads_transcripts", ["true", "false"])
def test_hooks_and_transcript_tell_one_story(home, tmp_path, monkeypatch, agent, reads_transcripts):
    remark, count = HOOKED[agent]
    home.create()
    home.config_file.write_text(f"[capture]\ntranscripts = {reads_transcripts}\n")
    replay(agent, "session", tmp_path / "user")
    run("compile", "--no-site")
    hooked = calls()

    [transcript] = (tmp_path / "user").rglob("*.jsonl")
    run("import", transcript)
    assert calls() == hooked
    assert len(hooked) == count
    assert [it["kind"] for it in events()].count("prompt") == 1
    assert sum(it["kind"] == "note" and remark in it["text"] for it in events()) == 1

    monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / "second"))
    run("import", transcript)
    assert calls() == hooked


@pytest.mark.parametrize("agent", TRANSCRIPTS)
def test_a_transcript_is_recognised_and_read_to_its_answer(agent):
    assert identify(TRANSCRIPTS[agent])[0] == agent
    assert run("import", TRANSCRIPTS[agent]) == "Imported 1 session.\n"
    said = [it for it in events() if it["kind"] in ("prompt", "tool", "note", "reply")]
    assert said[0]["kind"] == "prompt"
    assert said[-1]["kind"] in ("note", "reply")
    assert {"run", "edit"} <= {it.get("action") for it in said}
    assert all(all(it["files"]) and it["files"] for it in said if it.get("action") == "edit")
    assert run("import", TRANSCRIPTS[agent]).startswith("Imported 0 sessions")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), indent=2).encode(),
    ],
    ids=["crlf and bom", "utf-16", "indented"],
)
def test_an_export_as_an_editor_saves_it_gives_the_same_pages(resave, tmp_path, monkeypatch):
    run("import", TRANSCRIPTS["opencode"])
    expected = pages("handoffs")
    monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / "second"))
    (copy := tmp_path / "export.txt").write_bytes(resave(TRANSCRIPTS["opencode"].read_text()))
    run("import", copy)
    assert pages("handoffs") == expected


def test_a_damaged_database_stops_no_import(tmp_path):
    (folder := tmp_path / "user" / ".local" / "share" / "opencode").mkdir(parents=True)
    (folder / "opencode.db").write_text("no database")
    assert run("import") == "Imported 0 sessions. Left out 1 file with no session.\n"


def test_a_subagent_of_copilot_joins_its_parents_session(tmp_path):
    replay("copilot", "subagent", tmp_path / "user")
    run("compile", "--no-site")
    childs = [(it["kind"], it.get("command") or it["text"]) for it in events() if "subagent" in it]
    assert childs == [("tool", "echo sub"), ("report", "sub done")]


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def damaged(data, rows):
    """The rows, with one value anywhere in them replaced."""
    rows = deepcopy(rows)
    container, key = data.draw(st.sampled_from([it for row in rows for it in places(row)]))
    container[key] = data.draw(
        st.sampled_from([None, True, -1, 10**400, "", "\ud83d", [], [1], {}])
    )
    return rows


@pytest.mark.parametrize("agent", TRANSCRIPTS)
@settings(max_examples=60)
@given(data=st.data())
def test_a_row_of_any_shape_gives_drafts_that_can_be_stored(agent, data):
    format = formats()[agent]()
    rows = [row for _, row in TranscriptReader(TRANSCRIPTS[agent], format).rows()]
    for row in damaged(data, rows):
        assert 0 <= format.time_of(row) < 10**12
        with suppress(UnknownRow):
            for draft in format.read(row):
                texts = [draft.get(key, "") for key in ("text", "command", "output", "call", "id")]
                assert all(isinstance(text, str) for text in texts + draft.get("files", []))


@pytest.mark.parametrize("agent", HOOKED)
@settings(max_examples=30)
@given(data=st.data())
def test_a_payload_of_any_shape_is_stored_or_refused(home, agent, data):
    lines = (RECORDINGS / agent / "session.jsonl").read_text().splitlines()
    call = json.loads(data.draw(st.sampled_from(lines)))
    [payload] = damaged(data, [call["payload"]])
    with suppress(BadCall):
        shown = handle(str(home), agent, call["event"], payload, dry_run=True)
        assert shown.startswith("Nothing") or json.loads(shown)["agent"] == agent
