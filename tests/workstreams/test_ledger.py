import json
import re

import pytest

from memwiki.actions.workspace import Workspace
from memwiki.core.home import Home
from memwiki.mcp_server.toolbox import Toolbox
from tests.support.sessions import ask, compile_, files_below, git, refusal, run
from tests.workstreams.conftest import configure, install_hooks, work

pytestmark = pytest.mark.usefixtures("programs")
SYNCED = "[workstreams]\nsync = true\n"


def holding(folder, word):
    return [path for path, content in files_below(folder).items() if word.encode() in content]


def test_events_are_redacted_and_can_be_shown_searched_exported_and_paged(home):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    commands = [f"echo {number} {'pad ' * 100}" for number in range(30)]
    work("claude", prompt=f"Port the exporters with {secret}", commands=commands, reply="A\n[9] B")
    tool = Toolbox(lambda name, create: Workspace.open(name), Workspace.author).workstream

    exported = [json.loads(line) for line in run("workstream", "export").splitlines()]
    first = tool("main")
    second = tool("main", start=int(re.search(r"start=(\d+)", first)[1]))

    assert [it["kind"] for it in exported] == ["prompt", *["tool"] * 30, "reply"]
    assert re.findall(r"(?m)^\[(\d+)\]", first + second) == [str(it + 1) for it in range(32)]
    assert [it["number"] for it in ask("workstream", "search", "exporter", "porting")] == [1]
    assert ask("workstream", "search", '" OR *') == []
    assert run("workstream", "show", "--start", 32).endswith("reply: A\n    [9] B\n")
    assert "- main: Port the exporters" in tool()
    assert holding(home.root, secret) == []
    assert list(home.wiki.rglob("workstream-*")) == []


def test_with_the_setting_it_continues_on_another_machine_and_a_purge_follows(
    shop, tmp_path, monkeypatch
):
    def move_to(machine):
        monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / machine))
        install_hooks()

    git(shop, "remote", "add", "origin", "git@example.org:team/shop.git")
    (tmp_path / "remote").mkdir()
    monkeypatch.setenv("MEMWIKI_REMOTE", (tmp_path / "remote").as_uri())
    move_to("one")
    first = work("claude", prompt="Port the exporter.", commands=["make quince"])
    configure(SYNCED)
    work("claude", prompt="Add a header.")
    compile_()
    earlier = files_below(next(Home.open().wiki.rglob("workstream-main")))

    move_to("two")
    configure(SYNCED)
    second = work(prompt="Do the quoting.", commands=["make medlar"])
    compile_()
    move_to("one")
    third = work("claude")

    assert second["arguments"] == []
    assert "tool: $ make quince" in second["briefing"]
    assert third["arguments"] == ["--resume", first["session"]]
    assert "tool: $ make medlar" in third["briefing"]
    assert len(ask("workstream", "show")) == 8
    assert earlier.items() < files_below(next(Home.open().wiki.rglob("workstream-main"))).items()

    run("purge", "--session", second["session"], "--confirm")
    compile_()
    move_to("two")
    compile_()
    assert holding(tmp_path, "medlar") == []
    assert len(ask("workstream", "show")) == 5


def test_a_purged_session_is_neither_resumed_nor_told_of(home):
    purged = work("claude", prompt="Port the quince exporter.")
    work("codex", prompt="Add a header.")

    run("purge", "--session", purged["session"], "--confirm")
    after = work("claude")

    assert after["arguments"] == []
    assert "prompt: Add a header." in after["briefing"]
    assert holding(home.root, "quince") == []


def test_a_purged_project_leaves_no_workstream(home):
    work("claude", "--workstream", "quince", prompt="Port the quince exporter.")
    work("codex")

    run("purge", "--project", "shop", "--confirm")

    assert holding(home.root, "quince") == list(home.root.rglob("quince")) == []


def test_damaged_synced_files_are_passed_over_and_newer_ones_refused(home):
    configure(SYNCED)
    work("claude", prompt="Port the exporter.")
    compile_()
    [file] = home.wiki.glob("projects/*/sessions/workstream-main/*.json")
    foreign = file.with_name("2026-01-01-pi-0123456789ab.0.json")

    for content in ("{", '{"events": 1}', '{"events": [1, {"id": [], "position": "x"}]}'):
        foreign.write_text(content)
        assert len(ask("workstream", "show")) == 2
    foreign.write_text('{"format": 2}')
    assert "Upgrade memwiki" in refusal("workstream", "show")
