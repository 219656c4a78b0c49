"""A rule under [stores] keeps work apart, whatever environment a hook is given."""

import json

import pytest

from memwiki.core.home import Home
from memwiki_hooks import spool
from tests.hooks.conftest import tool
from tests.support.sessions import Session, ask, files_below, git, repository, run


@pytest.fixture
def client(home, tmp_path):
    """A folder whose work goes to the data folder `apart`."""
    home.create()
    home.config_file.write_text(f'[stores]\n"{tmp_path}/Client" = "{tmp_path}/apart"\n')
    return repository(tmp_path / "client" / "app")


@pytest.mark.parametrize("variable", [None, "third"])
def test_a_hook_follows_the_rule_whatever_its_variable(
    hook, client, tmp_path, monkeypatch, variable
):
    git(client, "worktree", "add", tmp_path / "linked")
    monkeypatch.delenv("MEMWIKI_HOME")
    if variable:
        monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / variable))

    for folder in (client, tmp_path / "linked"):
        hook.send("Stop", "codex", cwd=str(folder))

    assert len(spool.pending(str(tmp_path / "apart"))) == 2
    assert hook.stored() == spool.pending(str(tmp_path / "third")) == []


def test_a_session_elsewhere_stores_nothing_about_that_folder(hook, client):
    assert hook.send("PostToolUse", **tool("Read", file_path=str(client / "plan.md"))) is None
    assert hook.send("PostToolUse", **tool("Read", file_path="README.md"))


def test_commands_and_briefings_follow_the_rule(client, shop, home, tmp_path):
    Session(client).work("port the CSV exporter")
    run("write-page", "--path", "notes/a.md", "--body", "Exporter", folder=client)

    assert "CSV exporter" in Session(client).start()
    assert ask("status", folder=client)["data_dir"] == str(tmp_path / "apart")
    assert ask("search", "exporter", "--scope", "all", folder=shop) == []
    assert not any(b"xporter" in text for text in files_below(home.root).values())


def test_an_import_leaves_each_session_to_its_own_store(client, shop, home, tmp_path):
    for name, folder in (("tulips", client), ("roses", shop)):
        message = {"content": f"plant the {name}"}
        row = {"type": "user", "sessionId": name, "cwd": str(folder), "message": message}
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(row) + "\n")
    files = list(tmp_path.glob("*.jsonl"))

    for folder in (shop, client):
        assert "Left out 1 file of another data folder" in run("import", *files, folder=folder)

    for store, own, other in (
        (home, b"roses", b"tulips"),
        (Home(tmp_path / "apart"), b"tulips", b"roses"),
    ):
        stored = b"".join(files_below(store.root).values())
        assert own in stored
        assert other not in stored
