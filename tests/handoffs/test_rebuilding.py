"""Handoffs that an earlier memwiki wrote are rewritten, and nothing that people did is lost."""

import json

from tests.support.recordings import RECORDINGS
from tests.support.sessions import ask, files_below, pages, run


def test_a_rebuild_reads_the_transcript_again_for_what_was_cut(home, tmp_path):
    transcript = tmp_path / "session.jsonl"
    transcript.write_bytes((RECORDINGS / "claude-code" / "bugfix.transcript.jsonl").read_bytes())
    run("import", "--project", "shop", transcript)
    (ledger,) = home.ledger.glob("*.jsonl")
    whole, wiki = ledger.read_text(), pages("handoffs")
    rows = [json.loads(line) for line in whole.splitlines()]
    rows.remove(next(row for row in rows if row.get("kind") == "tool"))
    rows = [row | {"text": "Cut short"} if row.get("kind") == "reply" else row for row in rows]
    ledger.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))
    away = transcript.rename(tmp_path / "away")
    run("compile", "--rebuild", "--no-site")
    assert "Cut short" in pages("handoffs")[0]

    away.rename(transcript)
    run("compile", "--rebuild", "--no-site")

    assert list(map(json.loads, ledger.read_text().splitlines())) == list(
        map(json.loads, whole.splitlines())
    )
    assert pages("handoffs") == wiki


def test_a_purge_takes_the_facts_too(home, tmp_path):
    run("import", "--project", "shop", RECORDINGS / "claude-code" / "bugfix.transcript.jsonl")
    (handoff,) = ask("handoff", "list", "--project", "shop")
    assert any("/facts/" in path for path in files_below(home.wiki))

    run("purge", "--session", handoff["id"], "--confirm")

    assert not any("/facts/" in path for path in files_below(home.wiki))
