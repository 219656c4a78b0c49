"""What a power cut does to the wiki's repository costs no history that can still be read."""

import os
from unittest.mock import patch

import pytest

from memwiki.wiki import history
from tests.support.sessions import ask, git, refusal, run


@pytest.fixture
def write(shop):
    return lambda body: run("write-page", "--path", "notes/a.md", "--body", body, folder=shop)


@pytest.fixture
def page(home, write):
    """It has had three texts, all committed."""
    for body in ("First", "Second", "Third"):
        write(body)
    history.commit(home)
    return next(home.wiki.glob("projects/*/notes/a.md")).relative_to(home.wiki).as_posix()


def texts(home, page):
    contents = (history.content_at(home, it.commit, page) for it in history.log(home, [page], 50))
    return [content.decode().split()[-1] for content in contents if content][::-1]


def spoil(file, content=b""):
    file.unlink()
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("index", lambda content: content[:40]),
        ("HEAD", lambda _: b"\xffgarbage"),
        ("config", lambda _: b"\0[garbage"),
        ("refs/heads/main", lambda _: b""),
        ("refs/heads/main", lambda _: b"1" * 40 + b"\n"),
        ("packed-refs", lambda _: b""),
        ("packed-refs", lambda content: content[:-9]),
        ("objects/pack/*.idx", lambda _: b""),
    ],
)
def test_a_damaged_file_costs_no_history(home, page, write, name, damage):
    if "pack" in name:
        git(home.wiki, "gc", "--quiet")
    (file,) = (home.wiki / ".git").glob(name)
    spoil(file, damage(file.read_bytes()))

    write("Fourth")

    assert texts(home, page) == ["First", "Second", "Third", "Fourth"]
    git(home.wiki, "fsck", "--no-dangling")


@pytest.mark.parametrize("name", ["HEAD", "HEAD^{tree}", "HEAD:projects", "HEAD:PAGE", "HEAD~1"])
def test_an_empty_object_costs_only_what_it_held(home, page, write, shop, name):
    lost = git(home.wiki, "rev-parse", name.replace("PAGE", page))
    spoil(home.wiki / ".git" / "objects" / lost[:2] / lost[2:])

    write("Fourth")

    assert texts(home, page) == ["First", *["Second"] * (name != "HEAD~1"), "Third", "Fourth"]
    run("purge", "--path", "notes/a.md", "--confirm", folder=shop)
    assert page not in git(home.wiki, "rev-list", "--all", "--objects")


def test_an_edit_succeeds_without_git_and_its_old_text_is_committed_later(home, page, write, shop):
    write("Fourth")
    with patch.object(history.shutil, "which", lambda _: None):
        write("Fifth")
        write("Sixth")
        assert "needs git" in refusal("history", folder=shop)
    assert texts(home, page) == ["First", "Second", "Third", "Fourth", "Fifth", "Sixth"]


def test_an_edit_succeeds_when_the_history_cannot_be_written(home, page, write, shop, tmp_path):
    failing = tmp_path / "bin" / "git"
    failing.parent.mkdir()
    real = history.shutil.which("git")
    failing.write_text(
        f'#!/bin/sh\n[ -z "$GIT_WORK_TREE" ] && exec {real} "$@"\necho full >&2\nexit 1\n'
    )
    failing.chmod(0o755)
    write("Fourth")
    with patch.dict(os.environ, PATH=f"{failing.parent}:{os.environ['PATH']}"):
        write("Fifth")
        assert "Check the free space" in refusal("history", folder=shop)
    assert texts(home, page) == ["First", "Second", "Third", "Fourth", "Fifth"]


def test_a_text_that_waits_for_git_is_purged_too(home, page, write, shop):
    with patch.object(history.shutil, "which", lambda _: None):
        write("Fourth")
    run("purge", "--path", "notes/a.md", "--confirm", folder=shop)
    assert not list(home.state.glob("unrecorded/*"))
    assert ask("history", "--path", "notes/a.md", folder=shop) == []
