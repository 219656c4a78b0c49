"""Installing and uninstalling leave everything of the user's as it was."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwiki.install import changes, jsonc
from memwiki.install.hook_entries import JsonHooks, our_hooks
from memwiki.install.inspection import inspect
from memwiki.install.integrations import hooks_of
from memwiki.install.launcher import hook_command
from memwiki_hooks import agents

CLAUDE = agents.find("claude-code")
FOREIGN = {"hooks": [{"type": "command", "command": "/opt/memwiki-hook-tools/memwiki-hook a b"}]}
SETTINGS = {"model": "größe", "hooks": {"SessionStart": [FOREIGN], "Stop": []}}
COMMENTED = '{\n  // mine\n  "model": "a//b", /* too */\n  "env": {"A": "1",},\n}\n'
SAVED_AS = {
    "two spaces": json.dumps(SETTINGS, indent=2, ensure_ascii=False).encode() + b"\n",
    "tabs": json.dumps(SETTINGS, indent="\t").encode(),
    "one line": json.dumps(SETTINGS).encode(),
    "crlf and bom": json.dumps(SETTINGS, indent=4).replace("\n", "\r\n").encode("utf-8-sig"),
    "cp1252": json.dumps(SETTINGS, indent=2, ensure_ascii=False).encode("cp1252"),
    "comments": COMMENTED.encode(),
    "comment after the last member": b'{\n  "a": 1 // one\n}',
    "only a comment": b"// nothing yet",
    "empty": b"",
    "empty object": b"{ }",
    "empty hooks": b'{"hooks": {}}',
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_install_twice_then_uninstall_restores_every_byte(cli, install, settings_file, content):
    settings_file.write_bytes(content)

    assert install().exit_code == 0
    once = settings_file.read_bytes()
    assert "already" in install().stdout
    assert settings_file.read_bytes() == once
    events = [hook.event for hook in our_hooks(once.decode("utf-8", "replace"), CLAUDE)]
    assert sorted(events) == sorted(CLAUDE.events)
    assert settings_file.with_name("settings.json.before-memwiki").read_bytes() == content

    assert cli("uninstall", "--apply").exit_code == 0
    assert settings_file.read_bytes() == content
    assert list(settings_file.parent.iterdir()) == [settings_file]


def test_a_foreign_hook_with_our_name_stays_and_comes_first(home, install, settings_file):
    settings_file.write_text(json.dumps(SETTINGS))
    install()
    first, second = json.loads(settings_file.read_text())["hooks"]["SessionStart"]
    assert first == FOREIGN
    assert second["hooks"][0]["command"] == hook_command(home, "claude-code", "SessionStart")


@pytest.mark.parametrize("name", ["claude-code", "codex", "cursor", "gemini-cli", "copilot"])
def test_a_file_that_we_created_is_private_strict_json_and_goes_again(cli, install, name):
    agent = agents.find(name)
    path = Path(agent.hooks_file())
    install(name)
    assert list(json.loads(path.read_text())["hooks"]) == list(agent.events)
    assert path.stat().st_mode & 0o777 == 0o600
    cli("uninstall", "--apply")
    assert not path.exists()


def test_the_installed_command_is_the_same_in_every_version(home):
    launcher = home.bin / "memwiki-hook"
    expected = f"test ! -x {launcher} || exec {launcher} codex Stop"
    assert hook_command(home, "codex", "Stop") == expected


def test_uninstall_keeps_what_was_added_after_the_install(cli, install, settings_file):
    install()
    settings = json.loads(settings_file.read_text())
    settings["theme"] = "dark"
    settings["hooks"]["Stop"].append(FOREIGN)
    settings["hooks"]["SessionEnd"][0]["hooks"] += FOREIGN["hooks"]
    settings_file.write_text(json.dumps(settings, indent=2))

    cli("uninstall", "--apply")

    kept = {"hooks": {"Stop": [FOREIGN], "SessionEnd": [FOREIGN]}, "theme": "dark"}
    assert json.loads(settings_file.read_text()) == kept


def test_uninstall_can_be_limited_to_one_agent(cli, home, install):
    install("codex")
    install("claude-code")
    cli("uninstall", "--agent", "codex", "--apply")
    assert not inspect(hooks_of(home, agents.find("codex"))).installed
    assert inspect(hooks_of(home, CLAUDE)).installed


def test_a_link_its_mode_and_comments_are_kept(install, settings_file, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.write_text(COMMENTED)
    target.chmod(0o640)
    settings_file.symlink_to(target)

    result = install()

    assert settings_file.readlink() == target
    assert target.stat().st_mode & 0o777 == 0o640
    assert target.read_text().startswith(COMMENTED.removesuffix("}\n"))
    assert our_hooks(target.read_text(), CLAUDE)
    assert "because it has comments or trailing commas" in result.stdout
    assert settings_file.with_name("settings.json.before-memwiki").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "content",
    [
        b'{"model": "a", "hooks": {"Sess',
        b"[]",
        b'{"hooks": []}',
        b'{"hooks": {"Stop": "say done"}}',
        b"{'model': 'a'}",
        b"[" * 100_000,
        '{"model": "a"}'.encode("utf-16"),
    ],
    ids=["truncated", "list", "hooks list", "event text", "single quotes", "deep", "utf-16"],
)
def test_an_unreadable_file_is_left_alone_and_the_snippet_printed(install, settings_file, content):
    settings_file.write_bytes(content)

    result = install()

    assert result.exit_code == 1
    assert result.stderr.count("\n") == 1
    assert str(settings_file) in result.stderr
    assert list(json.loads(result.stdout.partition("\n")[2])["hooks"]) == list(CLAUDE.events)
    assert settings_file.read_bytes() == content
    assert list(settings_file.parent.iterdir()) == [settings_file]


def test_an_edit_made_since_the_plan_is_not_overwritten(home, settings_file):
    change = changes.plan_install(home, CLAUDE, JsonHooks(home, CLAUDE))
    settings_file.write_text('{"model": "a"}')
    with pytest.raises(changes.SettingsFileError, match="has just been changed"):
        changes.apply(change)
    assert settings_file.read_text() == '{"model": "a"}'


def test_without_apply_the_change_is_printed_and_nothing_written(cli, home, install, settings_file):
    content = json.dumps({"env": {"API_TOKEN": "made-up-value-41"}}, indent=2)
    settings_file.write_text(content)

    shown = cli("install-hooks", "--agent", "claude-code").stdout
    assert hook_command(home, "claude-code", "Stop") in shown
    assert "made-up-value-41" not in shown
    assert settings_file.read_text() == content
    assert not home.root.exists()

    install()
    assert hook_command(home, "claude-code", "Stop") in cli("uninstall").stdout
    assert our_hooks(settings_file.read_text(), CLAUDE)


def test_a_new_data_folder_takes_the_hooks_over(install, settings_file, monkeypatch, tmp_path):
    install()
    monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / "moved"))
    install()
    commands = [hook.command for hook in our_hooks(settings_file.read_text(), CLAUDE)]
    assert len(commands) == len(CLAUDE.events)
    assert all("/moved/bin/" in command for command in commands)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a/*"\\,}é', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/"), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=40)
@given(st.dictionaries(st.text("abc"), VALUES, max_size=3), st.sampled_from([None, 0, 2, "\t"]))
def test_any_settings_survive_the_round_trip_without_a_backup(home, theirs, indent):
    text = json.dumps(theirs, indent=indent)
    assert jsonc.loads(text) == theirs

    installed = JsonHooks(home, CLAUDE).added_to(text)

    assert json.loads(installed).items() >= theirs.items()
    assert JsonHooks(home, CLAUDE).removed_from(installed) == text
