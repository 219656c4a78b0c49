"""What each agent's events leave in the spool."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import memwiki_hooks
from memwiki_hooks import files
from tests.hooks.conftest import contents, tool
from tests.hooks.secrets import PASSWORD, TOKEN, leaked
from tests.support.sessions import git


def test_an_event_knows_its_agent_and_place(hook, shop):
    git(shop, "remote", "add", "origin", f"https://dev:{PASSWORD}@example.com/North/Shop.git")
    stored = hook.send("UserPromptSubmit", "codex", prompt="Round half up.")
    expected = {"agent": "codex", "session": "s1", "kind": "prompt", "text": "Round half up."}
    assert stored.items() >= expected.items()
    place = {"remote": "example.com/north/shop", "commit": git(shop, "rev-parse", "HEAD")}
    assert stored["place"].items() >= {"root": str(shop), "branch": "main", **place}.items()


def test_a_failed_check_keeps_its_exit_code_and_telling_lines(hook):
    output = "\n".join(["E   assert 1 == 2", *["noise"] * 500, "FAILED test_week_53"])
    call = tool("Bash", command="cd api && pytest -q 2>&1")
    stored = hook.send("PostToolUseFailure", error=f"Exit code 1\n{output}", **call)
    assert (stored["ok"], stored["exit"], stored["checks"]) == (False, 1, ["pytest -q"])
    assert stored["output"].split("\n") == [
        "E   assert 1 == 2",
        *["noise"] * 7,
        "FAILED test_week_53",
    ]


@pytest.mark.parametrize(
    ("agent", "call"),
    [
        ("claude-code", tool("Read", {"file": {"content": "CONTENT"}}, file_path="a.py")),
        ("claude-code", tool("Write", {"content": "CONTENT"}, file_path="a", content="CONTENT")),
        ("claude-code", tool("Edit", {"originalFile": "CONTENT"}, file_path="a.py")),
        ("claude-code", tool("Bash", {"stdout": "CONTENT"}, command="cat a.py")),
        ("claude-code", tool("Bash", command="cat > a.py <<'END'\nCONTENT\nEND")),
        ("claude-code", tool("mcp__notes__read", "CONTENT", query="CONTENT")),
        ("codex", tool("Bash", "CONTENT", command="cat a.py")),
        ("codex", tool("apply_patch", "Exit code: 0", command="*** Add File: a.py\n+CONTENT")),
    ],
)
def test_the_contents_of_files_are_never_stored(hook, agent, call):
    stored = hook.send("PostToolUse", agent, **call)
    assert stored["tool"] == call["tool_name"]
    assert "CONTENT" not in json.dumps(stored)


def test_a_patch_names_its_files_with_their_checksums(hook, shop):
    (shop / "a.py").write_text("x = 1\n")
    patch = "*** Begin Patch\n*** Update File: a.py\n+x = 1\n*** Delete File: b.py\n*** End Patch"
    stored = hook.send("PostToolUse", "codex", **tool("apply_patch", "Exit code: 0", command=patch))
    changed, deleted = str(shop / "a.py"), str(shop / "b.py")
    assert stored["checksums"] == {changed: files.checksum(changed), deleted: files.GONE}
    assert files.checksum(changed) != files.GONE


def test_no_field_carries_a_secret_into_the_data_folder(hook, home, shop):
    text = f'{TOKEN} {{"smtp_password": "{PASSWORD}"}}'
    git(shop, "switch", "--create", f"try/{TOKEN}")
    stored = [
        hook.send("UserPromptSubmit", prompt=text),
        hook.send("Stop", last_assistant_message=text),
        hook.send("PostCompact", compact_summary=text),
        hook.send("PostToolUse", **tool("Bash", {"stdout": text}, command=f"pytest {text}")),
        hook.send("PostToolUse", **tool("Bash", f"[main 1234567] {text}", command="git commit")),
        hook.send("PostToolUse", **tool("Write", file_path=f"{TOKEN}.txt")),
        hook.send("PostToolUse", **tool("TodoWrite", todos=[{"content": text}])),
        hook.send("PostToolUse", **tool("AskUserQuestion", {"answers": {"Which?": text}})),
        hook.send("PostToolUseFailure", error=text, **tool("WebFetch")),
    ]
    hook.raw(text.encode(), "claude-code", "Stop")

    assert all(stored)
    everything = repr(contents(home.root))
    assert leaked(TOKEN, everything) + leaked(PASSWORD, everything) == []


def test_text_from_the_harness_is_no_prompt(hook):
    notice = "<task-notification>Build finished</task-notification>"
    assert hook.send("UserPromptSubmit", prompt=notice) is None
    assert hook.send("UserPromptSubmit", prompt=f"{notice}\nShip it")["text"] == "Ship it"


def test_cursor_without_a_cwd_gives_one_event_through_either_registration(hook, shop):
    payload = json.dumps({"conversation_id": "c1", "workspace_roots": [str(shop)]}).encode()
    hook.raw(payload, "cursor", "stop")
    hook.raw(payload, "claude-code", "Stop")

    seen = [(it["id"], it["agent"], it["session"], it["place"]["root"]) for it in hook.stored()]
    assert seen == [(seen[0][0], "cursor", "c1", str(shop))] * 2


def test_the_repository_is_never_written_to(hook, shop):
    before = contents(shop), sorted(shop.rglob("*"))
    hook.send("SessionStart", source="startup")
    for path in ("src/a/b.py", ".git/refs/heads/main", "s3://bucket/key"):
        stored = hook.send("PostToolUse", **tool("Write", file_path=path))
    hook.send("Stop")

    assert stored["files"] == ["s3://bucket/key"]
    assert (contents(shop), sorted(shop.rglob("*"))) == before
    assert list(Path.home().iterdir()) == []


def test_a_dry_run_prints_what_a_real_call_stores_and_writes_nothing(hook, home, shop):
    (shop / ".memwiki.toml").write_text('exclude = ["secrets/"]')
    prompt = "Fix the form <private>for the client</private> today"
    patch = "*** Update File: secrets/a.txt\n*** Update File: form.py"
    call = tool("apply_patch", command=patch)
    before = contents(home.root)

    def dry_run(event, **fields):
        return hook.raw(hook.payload(**fields), "codex", event, "--dry-run").stdout

    shown = [dry_run("UserPromptSubmit", prompt=prompt), dry_run("PostToolUse", **call)]
    refused = dry_run("PostToolUse", **tool("Bash", command="cat secrets/a.txt"))
    assert contents(home.root) == before
    assert refused.startswith(b"Nothing would be stored")

    asked = hook.send("UserPromptSubmit", "codex", prompt=prompt)
    edited = hook.send("PostToolUse", "codex", **call)
    assert (asked["text"], edited["files"]) == ("Fix the form [private] today", [f"{shop}/form.py"])
    varying = {"id": None, "at": None}
    assert [json.loads(it) | varying for it in shown] == [asked | varying, edited | varying]


def test_capture_imports_next_to_nothing_beyond_json(hook):
    """Start-up is the whole cost of a hook, and this counts it without a clock."""

    def imported(program):
        command = [sys.executable, "-I", "-S", "-X", "importtime", "-c", program]
        payload = hook.payload(**tool("Bash", {"stdout": "1 passed"}, command="pytest"))
        done = subprocess.run(command, input=payload, capture_output=True, check=True)
        return {line.split()[-1].partition(".")[0] for line in done.stderr.decode().splitlines()}

    packages = str(Path(memwiki_hooks.__file__).parents[1])
    call = "sys.argv[1:] = 'claude-code', 'PostToolUse'; import memwiki_hooks.main as m; m.main()"
    extra = imported(f"import sys; sys.path.append({packages!r}); {call}")

    assert len(hook.stored()) == 1
    assert extra - imported("import json, os") <= {"memwiki_hooks", "__future__", "zlib"}
