"""What we read from git's files is what git itself says."""

import pytest

from memwiki_hooks.place import locate, place_key
from memwiki_hooks.repository import normalise_remote
from memwiki_hooks.settings import Settings
from tests.support.sessions import git


@pytest.fixture
def place(home):
    return lambda folder: locate(str(folder), Settings(str(home)))[0]


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:north/app.git",
        "example.com:/north/app",
        "ssh://git@example.com:2222/north/app.git",
        "ssh://git@ssh.example.com:443/north/app.git",
        "git://example.com/north/app.git/",
        "https://Example.com/North/App",
        "https://token@example.com/north/app.git",
        "https://dev:p@ss/w:rd@example.com:8443/north/app.git",
        "https://example.com/scm/north/app.git?token=1",
    ],
)
def test_every_spelling_of_a_remote_agrees(url):
    assert normalise_remote(url) == "example.com/north/app"


def test_azure_spells_ssh_and_https_differently():
    ssh, https = "git@ssh.dev.azure.com:v3/org/p/app", "https://org@dev.azure.com/org/p/_git/app"
    assert normalise_remote(ssh) == normalise_remote(https) == "dev.azure.com/org/p/app"


@pytest.mark.parametrize("url", ["", "/srv/app.git", "../a:b", "file:///srv/app", "C:\\git\\app"])
def test_a_local_path_is_no_remote(url):
    assert normalise_remote(url) == ""


@pytest.mark.parametrize(
    "section",
    [
        '[remote "fork"]\nurl = a.example:b\n[remote "origin"]\n\turl = example.com:app\n',
        '[remote "upstream"]\n\tpushurl = a.example:b\n\turl = example.com:app\n',
        '[Remote "origin"] # ours\r\n\tURL="example.com:app" ; moved\r\n',
        '[remote "origin"] url = example.com:app # moved\n',
    ],
)
def test_the_remote_is_found_in_a_config_edited_by_hand(place, shop, section):
    with (shop / ".git" / "config").open("a") as config:
        config.write(section)
    assert "example.com:app" in git(shop, "remote", "--verbose")
    assert place(shop)["remote"] == "example.com/app"


def test_worktrees_and_subfolders_share_an_identity(place, shop):
    git(shop, "worktree", "add", "-b", "try/grpc", "../wt-7")
    folders = [shop, shop / "pkg" / "api", shop.parent / "wt-7"]
    assert len({place_key(place(folder)) for folder in folders}) == 1
    assert [place(folder)["branch"] for folder in folders] == ["main", "main", "try/grpc"]


def test_packed_detached_and_unborn_heads(place, shop):
    def head():
        return place(shop)["branch"], place(shop)["commit"]

    commit = git(shop, "rev-parse", "HEAD")
    git(shop, "pack-refs", "--all")
    assert head() == ("main", commit)
    git(shop, "switch", "--detach")
    assert head() == ("", commit)
    git(shop, "switch", "--orphan", "new")
    assert head() == ("new", "")
