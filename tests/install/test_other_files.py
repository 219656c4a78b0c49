"""The agents whose hooks are no list in a JSON file, and Goose's YAML."""

import json
import os
import tomllib
from pathlib import Path

import pytest
import yaml

from memwiki.install.inspection import inspect
from memwiki.install.integrations import integrations_of
from memwiki_hooks import agents
from tests.install.test_mcp import files_in_home

CLIENTS = [client for client in agents.known_clients() if client.mcp_name]


def write(name, content):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    return path


def test_setup_wires_every_client_and_uninstall_leaves_no_file(cli, home):
    for client in CLIENTS:
        Path(client.folder()).mkdir(parents=True, exist_ok=True)

    assert cli("setup", "--yes").exit_code == 0
    once = files_in_home()
    cli("setup", "--yes")
    assert files_in_home() == once
    wired = [it for client in CLIENTS for it in integrations_of(home, client)]
    states = {(it.client.name, it.kind): inspect(it, works=lambda _: True) for it in wired}
    assert [key for key, state in states.items() if not state.installed] == []
    assert [key for key, state in states.items() if state.faults] == [("codex", "hooks")]

    assert cli("uninstall", "--apply").exit_code == 0
    assert files_in_home() == {}


def test_kimis_tables_come_after_the_users_and_go_again(cli, install, monkeypatch, tmp_path):
    content = '# mine\r\n[[hooks]]\r\nevent = "Stop"\r\ncommand = "say done"\r\n'
    path = write(".kimi-code/config.toml", content)
    install("kimi-code")
    monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / "moved"))
    install("kimi-code")

    theirs, *ours = tomllib.loads(path.read_text())["hooks"]
    assert theirs["command"] == "say done"
    assert tuple(hook["event"] for hook in ours) == agents.find("kimi-code").events
    assert all("/moved/bin/" in hook["command"] for hook in ours)
    cli("uninstall", "--apply")
    assert files_in_home() == {path: content.encode()}


def test_droids_hooks_in_its_settings_are_not_hidden_by_a_new_file(install):
    theirs = {"hooks": [{"type": "command", "command": "say done"}]}
    path = write(".factory/settings.json", json.dumps({"hooks": {"Stop": [theirs]}}))
    install("droid")
    assert not path.with_name("hooks.json").exists()
    assert len(json.loads(path.read_text())["hooks"]["Stop"]) == 2


@pytest.mark.parametrize("name", [".pi/agent/extensions/memwiki.js", ".cline/hooks/TaskError.sh"])
def test_someone_elses_file_under_our_name_is_kept(cli, install, name):
    path = write(name, "# my own memwiki glue\n")
    result = install(name.split("/")[0].removeprefix("."))
    cli("uninstall", "--apply")
    assert result.exit_code == 1
    assert "memwiki did not write it" in result.stderr
    assert files_in_home() == {path: b"# my own memwiki glue\n"}


def test_a_script_can_be_run_and_an_outdated_one_is_mended(cli, install):
    install("cline")
    script = Path.home() / ".cline" / "hooks" / "TaskStart.sh"
    script.write_text(script.read_text() + "# from an older version\n")
    assert "install-hooks --agent cline --apply" in cli("doctor").stdout
    install("cline")
    assert "older" not in script.read_text()
    assert os.access(script, os.X_OK)


@pytest.mark.parametrize(
    ("agent", "name", "content", "cause"),
    [
        ("gemini-cli", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "enabled"),
        ("qwen-code", ".qwen/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("copilot", ".copilot/hooks/memwiki.json", "// mine\n{}", "comments"),
    ],
)
def test_what_would_silence_the_hooks_is_named(install, agent, name, content, cause):
    write(name, content)
    assert cause in install(agent).stdout


@pytest.mark.parametrize(
    "content",
    [
        "# mine\nGOOSE_MODE: auto\nextensions:\n    todo:\n        enabled: true\nOTHER: 1\n",
        "extensions:\r\n  todo:\r\n    enabled: true\r\n",
        "GOOSE_MODE: auto",
        "\ufeffextensions:\n",
    ],
    ids=["comments", "crlf", "no section", "empty section"],
)
def test_gooses_yaml_keeps_every_byte(cli, content):
    path = write(".config/goose/config.yaml", content)
    cli("install-mcp", "--client", "goose", "--apply")
    settings = yaml.safe_load(path.read_text())
    assert settings["extensions"].pop("memwiki")["args"] == ["--client", "goose"]
    assert settings["extensions"] == (yaml.safe_load(content).get("extensions") or {})
    cli("uninstall", "--apply")
    assert files_in_home() == {path: content.encode()}


def test_our_entry_goes_after_goose_has_rewritten_the_file(cli):
    path = write(".config/goose/config.yaml", "extensions:\n  todo:\n    enabled: true\n")
    cli("install-mcp", "--client", "goose", "--apply")
    path.write_text(yaml.safe_dump({**yaml.safe_load(path.read_text()), "GOOSE_MODE": "chat"}))
    cli("uninstall", "--apply")
    kept = {"GOOSE_MODE": "chat", "extensions": {"todo": {"enabled": True}}}
    assert yaml.safe_load(path.read_text()) == kept
