import functools
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from memwiki_hooks import agents, fence
from tests.support.sessions import Session, ask, invoke, refusal, repository, run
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
    elsewhere = work("claude", prompt="Write the manual.")
    monkeypatch.chdir(shop)
    back = work("claude")

    assert fresh["arguments"] == vanished["arguments"] == elsewhere["arguments"] == []
    assert "prompt: Port the exporter." in fresh["briefing"]
    assert "no longer has its last one" in vanished["notice"]
    assert "prompt: Add a header." in vanished["briefing"]
    assert f"belongs to {shop}" in elsewhere["notice"]
    assert back["arguments"] == ["--resume", vanished["session"]]
    assert "prompt: Write the manual." in back["briefing"]


def test_after_a_clear_the_new_session_has_the_handoff_of_the_one_before():
    work("codex", prompt="Port the exporter.")
    reply = "Next step: quote the medlar column."
    plan = {"prompt": "Add a header.", "commands": ["make test"], "reply": reply, "clears": True}

    briefing = work("claude", **plan)["briefing"]

    assert "codex, prompt: Port the exporter." in briefing
    assert "medlar" in briefing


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


def test_the_same_agent_started_in_another_project_neither_joins_nor_is_told(tmp_path):
    other = repository(tmp_path / "other")
    work("codex", prompt="Port the exporter.")

    outer = work("claude", prompt="Go on.", starts_another="claude-code", there=str(other))

    assert outer["inner_briefing"] == ""
    assert "pears" not in run("workstream", "show")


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
    first = work("claude", *theirs, "--yolo", "--", "--fresh", prompt="Port it.")
    resume = ["--resume", first["session"]]

    assert first["arguments"] == ["--dangerously-skip-permissions", *theirs, "--", "--fresh"]
    assert work("claude", "--", "--fresh")["arguments"] == [*resume, "--fresh"]
    assert work("--", "claude", "--yolo")["arguments"] == [*resume, "--yolo"]
    assert work("--", "Go on.")["arguments"] == [*resume, "Go on."]
    assert work("-p", "--", "-c")["arguments"] == [*resume, "-p", "--", "-c"]
    assert work("claude", "--resume", "mine")["arguments"] == ["--resume", "mine"]


@pytest.mark.parametrize("agent", agents.resumable_agents(), ids=lambda agent: agent.name)
def test_yolo_is_never_implied_and_never_doubled(agent):
    plain, bold = (agent.command_line("id", yolo=yolo) for yolo in (False, True))
    doubled = agent.command_line("id", [agent.yolo_flag], yolo=True)

    assert set(bold) - set(plain) == {agent.yolo_flag} - {""}
    assert doubled.count(agent.yolo_flag) == 1
    assert not agent.still_has("id")


@pytest.mark.parametrize(
    ("name", "given", "wanted"),
    [
        ("codex", "", "--no-daemon resume id"),
        ("codex", "--no-daemon", "resume id --no-daemon"),
        ("codex", "-- exec", "--no-daemon resume id -- exec"),
        ("codex", "exec -s read-only Hi", "exec -s read-only Hi resume id"),
        ("codex", "e --json -- Hi", "e --json resume id -- Hi"),
        ("codex", "exec Hi -i a.png b.png", "exec Hi resume id -i a.png b.png"),
        ("opencode", "--pure run Hi", "--pure run --session id Hi"),
    ],
)
def test_the_session_goes_where_the_client_takes_it(name, given, wanted):
    agent, arguments = agents.find(name), given.split()
    words = agent.workstream_flags(arguments) + agent.command_line("id", arguments)[1:]
    assert words == wanted.split()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP])
def test_signals_reach_the_client_itself(programs, number):
    (programs / "claude").write_text(f"#!/bin/sh\ntrap 'exit 7' {number:d}\necho\nread line\n")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    # A shell cannot trap what it inherits as ignored, as under nohup.
    restore = functools.partial(signal.signal, number, signal.SIG_DFL)
    with subprocess.Popen([*RUN, "claude"], preexec_fn=restore, **pipes) as client:  # noqa: PLW1509
        client.stdout.readline()
        client.send_signal(number)
        client.stdin.close()
    assert client.returncode == 7
    assert not ask("workstream", "list")[0]["busy"]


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


def test_a_lost_record_of_the_last_run_asks_for_an_agent(home):
    first = work("claude", prompt="Port the exporter.")
    next(home.state.rglob("run.json")).write_text("")

    assert "has no last agent" in refusal("run")
    assert work("claude")["arguments"] == ["--resume", first["session"]]


def test_it_warns_where_nothing_will_be_recorded(shop, monkeypatch):
    (shop / ".memwiki.toml").write_text("capture = false\n")
    monkeypatch.setenv("MEMWIKI_DISABLE", "1")

    for said in (work("claude")["notice"], invoke("doctor").stdout):
        assert "MEMWIKI_DISABLE is set" in said
        assert "This folder is excluded" in said


def test_a_client_that_cannot_start_is_named_and_frees_the_workstream(programs):
    (programs / "claude").write_text("#!/gone/node\n")
    done = subprocess.run([*RUN, "claude"], capture_output=True, text=True, check=False)

    assert done.returncode == 1
    assert "Error: `claude` cannot be started (No such file" in done.stderr
    assert "workstream main" in work("codex")["notice"]


def test_qwen_code_is_asked_where_it_keeps_its_sessions(tmp_path, monkeypatch):
    monkeypatch.setenv("QWEN_RUNTIME_DIR", str(tmp_path))
    (chats := tmp_path / "projects" / "shop" / "chats").mkdir(parents=True)
    (chats / "id.jsonl").touch()
    assert agents.find("qwen-code").still_has("id")
