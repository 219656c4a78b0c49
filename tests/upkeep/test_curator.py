"""The curator's report and repairs."""

import os
import sys
import time

import pytest

from tests.support.sessions import ask, commit_all, files_below, run


@pytest.fixture
def project(shop, home, monkeypatch):
    monkeypatch.chdir(shop)
    for name in ("old.py", "kept.py"):
        (shop / name).touch()
    commit_all(shop)
    (shop / "old.py").unlink()
    commit_all(shop)
    run("write-page", "--path", "status.md", "--body", "Too much detail. " * 100)
    (folder,) = home.wiki.glob("projects/*")
    pages = {
        "decisions/queue.md": "# Queue\n\nIn `old.py` and `kept.py`, not in Node.js.",
        "notes/links.md": "# Links\r\n\r\n[q](queue.md#why) [[none]] `](queue.md)` [[Queue]]\r\n",
        "notes/cache.md": "# Cache\n\nTen minutes.",
        "notes/cache copy.md": "# Cache\n\nTen minutes.",
        "notes/cache-2.md": "# Cache\n\nAn hour.",
        "notes/staging/cache.md": "# Cache\n\nTen minutes.",
        "notes/cold.md": "# Cold",
        "notes/read.md": "# Read",
    }
    for path, text in pages.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(text.encode())
    for name in ("cold", "read"):
        os.utime(folder / "notes" / f"{name}.md", (0, time.time() - 200 * 86400))
    run("read-page", "--path", "notes/read")
    run("feedback", "wrong", "--path", "notes/cache-2", "--note", "It is ten minutes.")
    return folder


def test_each_kind_of_trouble_is_reported_and_nothing_is_changed(project):
    before = files_below(project)

    found = ask("curator")

    assert sorted((it["kind"], it["path"], it["repairable"]) for it in found) == [
        ("cold", "notes/cold.md", False),
        ("dangling-link", "notes/links.md", False),
        ("dangling-link", "notes/links.md", True),
        ("duplicate", "notes/cache copy.md", True),
        ("duplicate", "notes/cache-2.md", False),
        ("duplicate", "notes/staging/cache.md", False),
        ("flagged", "notes/cache-2.md", False),
        ("long-status", "status.md", False),
        ("missing-file", "decisions/queue.md", False),
    ]
    assert "names files that are gone: old.py\n" in run("curator")
    assert files_below(project) == before


def test_repairs_change_the_least_and_can_be_undone(project):
    before = files_below(project / "notes")

    assert "Made 2 repairs" in run("curator", "--apply")

    mended = before["links.md"].replace(b"(queue.md#", b"(../decisions/queue.md#")
    assert (project / "notes" / "links.md").read_bytes() == mended
    assert not any(it["repairable"] for it in ask("curator"))
    for path in ("notes/links.md", "notes/cache copy.md"):
        run("restore-page", "--path", path)
    assert files_below(project / "notes") == before


def reported(kind):
    return {it["path"]: it["message"] for it in ask("curator") if it["kind"] == kind}


def test_obsidians_embeds_aliases_and_relative_links_are_not_dangling(project):
    (project / "notes/pic.png").write_bytes(b"\x89PNG")
    (project / "notes/rows.csv").write_text("1,2")
    (project / "notes/bird.md").write_text("---\naliases: [Pelican, Big bill]\n---\n# Bird")
    (project / "notes/a.md").write_text(
        "![[pic.png|200]] [[rows.csv]] [[big bill]] [[../decisions/queue]]"
    )
    (project / "notes/b.md").write_text("[[Pelican]] ![[lost.csv]]")

    assert "notes/a.md" not in reported("dangling-link")
    assert "lost.csv" in reported("dangling-link")["notes/b.md"]
    assert ask("read-page", "--path", "notes/bird")["backlinks"] == ["notes/a.md", "notes/b.md"]

    (project / "notes/bird.md").write_text("# Bird")
    assert "big bill" in reported("dangling-link")["notes/a.md"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_files_that_are_no_pages_for_their_names_are_named_with_the_remedy(project):
    for name in (os.fsdecode(b"gr\xf6\xdfe.md"), "m.markdown", ".draft.markdown", "pic.png"):
        (project / "notes" / name).write_text("# Text")
    (project / "notes/linked.md").symlink_to(project / "status.md")

    assert reported("skipped") == {
        r"notes/gr\xf6\xdfe.md": "has a name that is not UTF-8; rename it",
        "notes/m.markdown": "does not end in .md; rename it",
        "notes/linked.md": "is a link; put a copy in its place",
    }
