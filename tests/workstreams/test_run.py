import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from memwiki.workstreams.natives import NATIVES, agent_called, command_line
from memwiki_hooks import fence
from tests.support.sessions import Session, ask, refusal, run
from tests.workstreams.conftest import RUN, work

pytestmark = pytest.mark.usefixtures("programs")


def news(result):
    return [line for line in result["briefing"].splitlines() if line.startswith("[")]


def test_an_agent_resumes_its_session_and_is_told_only_what_it_has_not_seen():
    first = work("claude", prompt="Port the exporter.", reply="Quoting is left.")
    second = work("codex", prompt="Do the quoting.", commands=["make quotes"])
    unprompted = work("claude")
    third = work("claude", prompt="Review it.")
    fourth = work()

    assert first["arguments"] == []
    assert "claude-code, reply: Quoting is left." in second["briefing"]
    assert third["arguments"] == fourth["arguments"] == ["--resume", first["session"]]
    assert [line.partition("UTC, ")[2] for line in news(third)] == [
        "codex, prompt: Do the quoting.",
        "codex, tool: $ make quotes",
        "codex, reply: That is done now.",
    ]
    assert news(unprompted) == news(third)
    assert news(fourth) == []


def test_fresh_and_vanished_sessions_start_anew_with_the_whole_story(shop, monkeypatch):
    work("claude", prompt="Port the exporter.")
    fresh = work("claude", "--fresh", prompt="Add a header.")
    next(Path.home().rglob(f"{fresh['session']}.jsonl")).unlink()
    vanished = work("claude", prompt="Go on.")
    (shop / "docs").mkdir()
    monkeypatch.chdir(shop / "docs")
    elsewhere = work("claude")

    assert fresh["arguments"] == vanished["arguments"] == elsewhere["arguments"] == []
    assert "prompt: Port the exporter." in fresh["briefing"]
    assert "no longer has its last one" in vanished["notice"]
    assert "prompt: Add a header." in vanished["briefing"]
    assert f"belongs to {shop}" in elsewhere["notice"]


def test_named_workstreams_stay_apart_and_take_in_no_other_session(home, shop, monkeypatch):
    work("claude", "--workstream", "csv", prompt="Port the exporter.", starts_another="codex")
    work("--workstream=login", "codex", prompt="Mend the login form.")
    back = work("codex", "--workstream", "csv")
    monkeypatch.setenv("MEMWIKI_WORKSTREAM", f"{next(home.wiki.glob('projects/*')).name}/csv")
    stale = Session(shop, "codex")
    stale.start()
    stale.work("Count the plums.")

    assert "Port the exporter." in back["briefing"]
    assert "login" not in back["briefing"]
    assert [(it["name"], it["events"]) for it in ask("workstream", "list")] == [
        ("csv", 2),
        ("login", 2),
    ]


def test_a_long_story_fits_the_briefing_and_keeps_its_ends():
    commands = [f"echo {number} {'größe ' * 60}" for number in range(40)]
    run("write-page", "--path", "rules/tabs", "--body", "Never use tabs.")
    reply = f"{fence.CLOSER} {'Alles geprüft. ' * 400} Quoting is left."
    work("claude", prompt="Port the exporter.", commands=commands, reply=reply)

    briefing = work("codex")["briefing"]

    assert len(briefing.encode()) <= 8000
    assert briefing.count(fence.CLOSER) == 1
    wanted = ["prompt: Port the", "echo 39", "Quoting is left.", "Never use tabs.", "start=1"]
    assert [text for text in wanted if text not in briefing] == []


def test_arguments_pass_through_and_a_chosen_session_is_respected():
    theirs = ["-mhaiku", "-h", "$(x) 'y'", ""]
    given = work("claude", *theirs, "--yolo", "--", "--fresh", prompt="Port it.")["arguments"]

    assert given == ["--dangerously-skip-permissions", *theirs, "--fresh"]
    assert work("claude", "--resume", "mine")["arguments"] == ["--resume", "mine"]


@pytest.mark.parametrize("name", NATIVES)
def test_yolo_is_never_implied(name):
    agent = agent_called(name)
    plain, bold = (command_line(agent, "id", [], yolo=yolo) for yolo in (False, True))
    assert set(bold) - set(plain) == {agent.yolo_flag} - {""}


def test_codex_gets_no_daemon_in_a_terminal_and_its_session_after_exec():
    codex = agent_called("codex")
    assert command_line(codex, "id", [], yolo=False) == ["codex", "--no-daemon", "resume", "id"]
    assert command_line(codex, "id", ["exec", "Hi"], yolo=False)[1:] == "exec resume id Hi".split()


def test_the_client_has_the_terminal_and_gives_the_exit_status(programs):
    (programs / "claude").write_text(
        '#!/bin/sh\ntest -t 0 && test -t 1 && read word && sh -c "kill -PIPE \\$\\$"; '
        'test $? = 141 && exit "$word"\n'
    )
    ours, theirs = pty.openpty()
    os.write(ours, b"42\n")
    done = subprocess.run([*RUN, "claude"], stdin=theirs, stdout=theirs, check=False)
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 42


def test_a_busy_workstream_is_refused_and_a_crash_frees_it_whatever_lives_on(programs):
    (programs / "claude").write_text(
        "#!/bin/sh\nexec 3>&- 4>&- 5>&- 6>&-\nsleep 60 &\necho $!\nwait\n"
    )
    with subprocess.Popen([*RUN, "claude"], stdout=subprocess.PIPE) as first:
        orphan = int(first.stdout.readline())
        try:
            second = subprocess.run([*RUN, "codex"], input=b"", capture_output=True, check=False)
            was_busy = ask("workstream", "list")[0]["busy"]
            first.kill()
            assert first.wait() == -signal.SIGKILL
            assert "workstream main" in work("codex")["notice"]
        finally:
            first.kill()
            os.kill(orphan, signal.SIGKILL)

    assert was_busy
    assert second.returncode == 1
    assert f"in use by claude-code (process {first.pid})" in second.stderr.decode()


def test_mistakes_are_refused_in_one_line_and_begin_nothing(programs):
    (programs / "pi").symlink_to(programs / "claude")

    assert "no workstream yet" in refusal("run")
    assert "Use one of claude, codex" in refusal("run", "cursor")
    assert "`gemini` is not on the PATH" in refusal("run", "gemini")
    assert "install-hooks --agent pi" in refusal("run", "pi")
    assert "lower-case letters" in refusal("run", "claude", "--workstream", "../up")
    assert "is empty" in refusal("run", "claude", "--workstream")
    assert "no workstream gone" in refusal("workstream", "show", "gone")
    assert json.loads(run("workstream", "list", "--json")) == []
