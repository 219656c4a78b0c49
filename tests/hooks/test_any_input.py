"""Whatever arrives on standard input, the hook exits with 0, in silence, and loses nothing else."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwiki.install.launcher import known_agents
from memwiki_hooks import health
from memwiki_hooks.main import BadCall, handle
from tests.hooks.conftest import contents, tool

REFUSED = {
    "empty": (b"", "is empty"),
    "text": (b"hello", "not JSON"),
    "binary": (bytes(range(256)) * 10, "not JSON"),
    "cut short": (b'{"session_id": "s1", "prompt": "a', "not JSON"),
    "list": (b"[1]", "not a JSON object"),
    "deep": (b'{"a":' * 200_000, "nested too deeply"),
    "no session": (b"{}", "names no session"),
    "wrong types": (b'{"session_id": 7, "cwd": []}', "names no session"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_payload_is_reported_and_costs_no_other(hook, content, cause):
    hook.send("Stop", last_assistant_message="before")

    done = hook.raw(content, "claude-code", "Stop")

    hook.send("Stop", last_assistant_message="after")
    assert (done.stdout, done.stderr) == (b"", b"")
    assert [observation["text"] for observation in hook.stored()] == ["before", "after"]
    assert cause in health.warning(hook.home)


@pytest.mark.parametrize("arguments", [[], ["--what"], ["../x", "Stop"], ["codex", "NoSuchEvent"]])
def test_bad_arguments_store_and_print_nothing(hook, arguments):
    assert hook.raw(hook.payload(), *arguments).stdout == b""
    assert hook.stored() == []


@pytest.mark.parametrize("unit", ["x", "FAILED a line\n", "token= "])
def test_twenty_megabytes_are_stored_as_a_few_lines(hook, unit):
    huge = unit * (20_000_000 // len(unit))
    stored = hook.send("PostToolUse", **tool("Bash", {"stdout": huge}, command=f"pytest {huge}"))
    assert stored["command"].startswith("pytest")
    assert len(json.dumps(stored)) < 10_000


def test_session_ids_never_become_paths(hook):
    hostile = ["../x", "../y", "/a", "a" * 5000, "a\0b", "\ud83d"]
    ids = {hook.send("Stop", session_id=session)["session"] for session in hostile}
    assert len(ids) == len(hostile)
    assert all(session.isalnum() and len(session) <= 80 for session in ids)


def test_half_an_emoji_is_replaced(hook):
    stored = hook.send("PostToolUse", **tool("Bash", {"stdout": "done \ud83d"}, command="pytest"))
    assert stored["output"] == "done \ufffd"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("cwd", ["C:\\dev\\shop", "/nowhere/東京"])
def test_the_locale_does_not_matter(hook, monkeypatch, encoding, cwd):
    monkeypatch.setenv("LC_ALL", "C")
    payload = {"session_id": "s1", "cwd": cwd, "prompt": "Größe ändern 東京"}

    hook.raw(json.dumps(payload, ensure_ascii=False).encode(encoding), "codex", "UserPromptSubmit")

    [stored] = hook.stored()
    assert (stored["text"], stored["place"]["root"]) == ("Größe ändern 東京", cwd)


def test_the_plain_command_ignores_a_windows_code_page(hook):
    payload = {"session_id": "s1", "cwd": "C:\\dev\\shop", "last_assistant_message": "Größe 東京"}
    subprocess.run(
        [sys.executable, "-c", "from memwiki_hooks.main import main; main()", "codex", "Stop"],
        input=json.dumps(payload, ensure_ascii=False).encode("utf-8-sig"),
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
        check=True,
    )
    assert hook.stored()[0]["text"] == "Größe 東京"


def test_a_spool_that_cannot_be_written_is_reported(hook, home):
    (home.root / "spool").write_text("in the way")
    assert hook.send("Stop") is None
    assert "spool" in health.warning(hook.home)


def test_the_off_switch_writes_nothing(hook, home, monkeypatch):
    monkeypatch.setenv("MEMWIKI_DISABLE", "1")
    before = contents(home.root)
    for content in (hook.payload(), b"not JSON"):
        assert hook.raw(content, "claude-code", "SessionStart").stdout == b""
    assert contents(home.root) == before


def test_parallel_calls_lose_nothing(hook):
    payloads = [hook.payload(last_assistant_message=str(number)) for number in range(20)]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda payload: hook.raw(payload, "codex", "Stop"), payloads))
    assert sorted(int(stored["text"]) for stored in hook.stored()) == list(range(20))


FIELDS = "command file_path todos plan stdout task answers content status exitCode".split()
TEXTS = st.text("a/.~'\"\\<\0\n\ud83d:", max_size=8) | st.sampled_from(["pytest", "Exit code 1"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=5,
)
TOOLS = "Bash Shell Edit Write TodoWrite TaskUpdate AskUserQuestion apply_patch update_plan".split()
TOOL_CALLS = st.fixed_dictionaries(
    {"tool_name": st.sampled_from(TOOLS), "cwd": TEXTS, "session_id": TEXTS},
    optional=dict.fromkeys(["tool_input", "tool_response", "tool_output", "error"], VALUES),
)


@settings(max_examples=150)
@given(st.sampled_from(known_agents()), st.sampled_from(["", "Failure"]), TOOL_CALLS)
def test_fields_of_any_type_give_an_encodable_observation(home, agent, outcome, payload):
    with suppress(BadCall):
        shown = handle(str(home), agent.name, f"PostToolUse{outcome}", payload, dry_run=True)
        assert (
            shown.startswith("Nothing")
            or json.dumps(json.loads(shown), ensure_ascii=False).encode()
        )
