"""From the spool to pages: nothing lost, nothing doubled, nothing overwritten."""

import json
import os
import re
import shutil
import time
from pathlib import Path

import pytest

from memwiki.ledger.store import Ledger
from memwiki.sessions.page import LARGEST_PAGE
from memwiki_hooks import spool
from tests.support.sessions import (
    Session,
    ask,
    compile_,
    files_below,
    git,
    invoke,
    pages,
    refusal,
    run,
)


def test_a_resumed_session_has_one_page_and_a_repeated_end_changes_no_byte(shop, home):
    session = Session(shop).work("add logging to the worker")
    compile_()
    session.start("resume")
    session.work("swap the queue for Redis")
    compile_()
    before = files_below(home.wiki)

    session.end()
    compile_()

    (page,) = pages("sessions")
    assert "add logging" in page
    assert "swap the queue" in page
    assert files_below(home.wiki) == before


def test_half_an_emoji_stops_nothing(shop, home):
    session = Session(shop)
    session.prompt("fix the emoji \ud83d parser")
    session.shell("pytest", "done \ud83d", exit=1)
    raw = next(Path(spool.folder(str(home))).glob("*.prompt.json"))
    forged = {**json.loads(raw.read_text()), "id": "x", "text": "then fix this \ud83d half too"}
    raw.with_name("9.x.prompt.json").write_text(json.dumps(forged))

    assert "fix this � half" in session.page.read_text()


@pytest.mark.parametrize(
    "content",
    [b"", b"{", b"[]", b'{"v": 1}', b"[" * 100_000, b"\xff\x00"],
    ids=lambda it: repr(it[:8]),
)
def test_a_bad_spool_file_is_set_aside_and_reported(shop, home, content):
    Session(shop).work("port the CSV exporter")
    Path(spool.folder(str(home)), "0.bad.json").write_bytes(content)

    compile_()

    assert ask("status", folder=shop)["spool"] == {"pending": 0, "bad": 1}
    doctor = invoke("doctor", folder=shop)
    assert doctor.exit_code == 1
    assert "1 damaged spool file" in doctor.output
    briefing = Session(shop).start()
    assert "port the CSV exporter" in briefing
    assert briefing.count("memwiki warning") == 1


def test_newer_formats_are_left_untouched(shop, home):
    session = Session(shop).work("port the CSV exporter")
    handoff = session.handoff
    handoff.write_text(newer := handoff.read_text().replace("memwiki: 1", "memwiki: 2"))
    (waiting := Path(spool.folder(str(home)), "0.x.prompt.json")).write_text('{"v": 2}')
    session.work("also port the JSON exporter")

    assert "Upgrade memwiki" in refusal("compile", "--no-site")
    assert handoff.read_text() == newer
    assert waiting.exists()

    handoff.unlink()
    run("compile", "--no-site", "--rebuild")
    assert "JSON exporter" in handoff.read_text()
    (home.root / "format.json").write_text('{"format": 2}')
    assert "Upgrade memwiki" in refusal("status")


def test_a_wiki_that_cannot_be_written_loses_nothing_and_is_reported(shop, home):
    session = Session(shop).work("port the CSV exporter")
    home.create()
    (obstacle := home.wiki / "projects").write_text("a file where a folder belongs")

    assert "Check the path" in refusal("compile", "--no-site")
    assert re.search("Last error: pages.*Not a directory", invoke("doctor", folder=shop).output)
    assert "memwiki warning" in Session(shop).start()

    obstacle.unlink()
    assert session.page.read_text().count("### Turn") == 1
    assert "Last error" not in invoke("doctor", folder=shop).output


def test_a_refusing_bucket_is_reported_and_local_work_goes_on(shop, refusing_bucket, monkeypatch):
    Session(shop).work("port the CSV exporter")
    for name, value in refusing_bucket.env.items():
        monkeypatch.setenv(name, value)

    refusal("compile", "--no-site")

    assert "Last error: sync" in invoke("doctor", folder=shop).output
    briefing = Session(shop).start()
    assert "memwiki warning: sync failed" in briefing
    assert "port the CSV exporter" in briefing


def test_a_mistake_in_the_settings_stops_no_handoff(shop, home):
    home.create()
    home.config_file.write_text("[capture]\ntranscript = false\n")
    Session(shop).work("port the CSV exporter")

    briefing = Session(shop).start()

    assert "port the CSV exporter" in briefing
    assert "try capture.transcripts" in briefing


def test_hand_edits_are_kept_and_the_session_continues_below(shop):
    session = Session(shop).work("add logging to the worker")
    page = session.page
    edited = page.read_text().replace("That is done now.", "It logs too much.")
    edited = edited.replace('title: "Add logging to the worker"', "title: Mine\ntags: a, b")
    page.write_text(edited + "\nA remark below.\n")
    session.end()
    assert session.page.read_text().count("memwiki:begin") == 1

    for prompt in ("swap the queue for Redis", "then remove the old queue"):
        text = session.work(prompt).page.read_text()

    assert all(kept in text for kept in ("It logs too much.", "A remark below.", "tags: a, b"))
    assert 'title: "Mine"' in text
    assert text.count("memwiki:begin") == 2
    assert text.index("A remark below.") < text.index("remove the old queue")


def test_a_page_whose_ledger_is_gone_is_continued_not_replaced(shop, home):
    session = Session(shop).work("add logging to the worker")
    compile_()
    shutil.rmtree(home.ledger)

    text = session.work("swap the queue for Redis").page.read_text()

    assert "add logging" in text
    assert "swap the queue" in text


def test_what_is_written_into_a_derived_page_is_kept_as_a_note(shop):
    project = Session(shop).work("add logging to the worker").handoff.parents[1]
    with (project / "index.md").open("a") as index:
        index.write("\nMy own line.\n")

    compile_()

    (note,) = (project / "notes").iterdir()
    assert "My own line." in note.read_text()
    assert "My own line." not in (project / "index.md").read_text()


def test_deleting_or_damaging_the_cache_loses_nothing(shop, home):
    Session(shop).work("port the CSV exporter")
    compile_()
    before = files_below(home.wiki)

    shutil.rmtree(home.cache)
    compile_()
    for file in files_below(home.cache):
        (home.cache / file).write_text("damaged " * 600)
    compile_()

    assert files_below(home.wiki) == before
    assert "port the CSV exporter" in Session(shop).start()


def test_nothing_is_written_into_the_repository(shop):
    session = Session(shop)
    session.start()
    session.prompt("move the module")
    before = sorted(shop.rglob("*"))
    for path in ("src/a/b.py", ".git/refs/heads/main", "s3://bucket/key"):
        session.tool("Write", file_path=path)
    session.stop()

    run("compile", folder=shop)

    assert sorted(shop.rglob("*")) == before
    assert git(shop, "status", "--porcelain") == ""
    assert git(shop, "fsck") == ""


def test_a_secret_leaves_no_fragment_in_any_file_or_name(shop, home, tmp_path):
    token = "ghp_" + "Zq7x" * 9
    row = {"type": "assistant", "message": {"content": f"I tried {token} and it did not work."}}
    (transcript := tmp_path / "t.jsonl").write_text(json.dumps(row) + "\n")
    session = Session(shop, transcript_path=str(transcript))
    session.prompt(f"fix the deploy script of the shop so that it logs in with it {token}")
    session.shell(f"pytest --token {token}", '{"smtp_password":"made-up-value-41"}', exit=1)
    session.stop(f"Logged in with {token[:12]}\x1b[31m{token[12:]}")
    run("compile")
    run("handoff", "write", "--body", f"Use {token} for the deploy", folder=shop)

    stored = repr(files_below(home.root))

    assert "did not work" in stored
    assert "Zq7x" not in stored
    assert "made-up-value" not in stored


def test_transcripts_are_not_read_when_switched_off(shop, home, tmp_path):
    home.create()
    home.config_file.write_text("[capture]\ntranscripts = false\n")
    row = {"type": "assistant", "message": {"content": "I tried locks, which did not work."}}
    (transcript := tmp_path / "t.jsonl").write_text(json.dumps(row) + "\n")

    page = Session(shop, transcript_path=str(transcript)).work("fix the race").page

    assert "locks" not in page.read_text()


def test_a_huge_session_has_a_capped_page_and_a_ledger_that_grows_linearly(shop, home):
    session = Session(shop)
    session.prompt("port the CSV exporter")
    session.shell("pytest", "1 failed", exit=1)
    template = json.loads(next(Path(spool.folder(str(home))).glob("*.tool.json")).read_text())
    sizes = []
    for part in range(2):
        for turn in range(100):
            session.prompt(f"now port column {part}-{turn} too. " + "It has many details. " * 40)
            for _ in range(100):
                spool.drop(str(home), {**template, "id": spool.new_id()})
            session.stop("Ported it. " + "This took some care in many places. " * 40)
        page = session.page
        sizes.append(Ledger.path_of(home, session.agent, session.name).stat().st_size)

    assert page.stat().st_size < LARGEST_PAGE + 1000
    assert session.handoff.stat().st_size <= 6000
    assert all(it in page.read_text() for it in ("port the CSV exporter", "column 1-99"))
    assert sizes[1] < 2.05 * sizes[0]


class Killed(BaseException):
    pass


def test_a_kill_at_any_write_and_a_rerun_give_the_same_wiki(shop, home, tmp_path, monkeypatch):
    Session(shop).work("port the CSV exporter")
    compile_()
    for agent in ("claude-code", "codex"):
        session = Session(shop, agent)
        session.send("UserPromptSubmit", prompt="swap the queue for Redis")
        session.stop()
    shutil.copytree(
        home.root, pristine := tmp_path / "pristine", ignore=shutil.ignore_patterns(".git")
    )
    compile_()
    expected = files_below(home.wiki), files_below(home.ledger)

    def dying(real):
        def call(*arguments, **options):
            nonlocal remaining
            if (remaining := remaining - 1) < 0:
                raise Killed
            return real(*arguments, **options)

        return call

    for survived in range(200):
        shutil.rmtree(home.root)
        shutil.copytree(pristine, home.root)
        remaining = survived
        with monkeypatch.context() as patch:
            for name in ("fsync", "replace", "unlink"):
                patch.setattr(os, name, dying(getattr(os, name)))
            try:
                compile_()
                break
            except Killed:
                pass
        compile_()
        assert (files_below(home.wiki), files_below(home.ledger)) == expected, survived
    assert 20 < survived < 199


def test_a_ledger_line_cut_short_by_a_crash_is_written_again(shop, home):
    session = Session(shop).work("port the CSV exporter", end=False)
    compile_()
    ledger = Ledger.path_of(home, session.agent, session.name)
    with ledger.open("ab") as file:
        file.write(b'{"v":1,"kind":"prom')

    session.work("also port the JSON exporter")

    assert session.page.read_text().count("### Turn") == 2
    assert all(map(json.loads, ledger.read_text().splitlines()))


def test_an_idle_ledger_is_compressed_and_comes_back_for_a_resume_or_a_purge(shop, home):
    resumed, purged = (Session(shop).work(f"port the {it} exporter") for it in ("CSV", "XML"))
    compile_()
    for file in [*home.ledger.iterdir(), home.state / "last-tidy"]:
        os.utime(file, (0, time.time() - 31 * 86400))
    compile_()
    assert [file.suffix for file in home.ledger.iterdir()] == [".gz", ".gz"]

    text = resumed.work("also port the JSON exporter").page.read_text()
    run("purge", "--session", purged.name, "--confirm")

    assert (text.count("### Turn"), text.count("memwiki:begin")) == (2, 1)
    assert [file.suffix for file in home.ledger.iterdir()] == [".jsonl"]
