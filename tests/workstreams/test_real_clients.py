import pytest

from tests.e2e.machines import Machine, memory_in
from tests.support.clients import CLAUDE, CLIENTS, CODEX, PROGRAMS, ClaudeCode, Codex
from tests.support.model import Step
from tests.support.offline import offline
from tests.workstreams.conftest import RUN


def through_run(tmp_path, *client_types):
    """Clients on one machine, each started by `memwiki run`."""
    machine = Machine(tmp_path, client_types[0], MEMWIKI_AUTOCOMPILE="0")
    clients = [machine.agent, *(it(machine.env, machine.clone) for it in client_types[1:])]
    for client in clients:
        machine.memwiki("install-hooks", "--agent", client.name, "--apply")
        client.trust_hooks()
        client.command = _wrapped(client)
    return clients


def _wrapped(client):
    directly = client.command

    def command(*arguments):
        # Copilot refuses to be told of trust when it resumes.
        words = [word for word in directly(*arguments)[1:] if word != "--trust-folder"]
        yolo = client.adapter.yolo_flag
        return [*RUN, client.name, *("--yolo" if word == yolo else word for word in words)]

    return command


@offline(CLAUDE, CODEX)
def test_claude_code_returns_with_its_own_history_and_the_work_of_codex(tmp_path):
    claude, codex = through_run(tmp_path, ClaudeCode, Codex)

    claude.ask("Port the exporter.", [Step(run="echo quin''ce"), Step("Quoting is left.")])
    script = [Step("I try the csv module.", run="echo medlar; exit 3"), Step("Quoting works.")]
    second = codex.ask("Do the quoting.", script)[0]
    [third] = claude.ask("Review it.", [Step("It is sound.")])
    wrapped = codex.command
    codex.command = lambda *words: wrapped(*words, "--color", "never")  # not for `exec resume`
    [fourth] = codex.ask("Release it.", [Step("Released.")])

    assert "claude-code, tool: $ echo quin''ce" in memory_in(second)
    assert "quince" in third, "a command's output is only in the native history"
    assert "quince" not in memory_in(third)
    assert "codex, note: I try the csv module." in memory_in(third)
    assert "codex, tool: $ echo medlar; exit 3 (exit 3)" in memory_in(third)
    assert "claude-code, reply" not in memory_in(third)
    assert "I try the csv module." in fourth
    assert "Release it." in fourth
    assert memory_in(fourth).count("claude-code, reply: Quoting is left.") == 1
    assert "claude-code, reply: It is sound." in memory_in(fourth)


@pytest.mark.parametrize("client_type", CLIENTS[2:])
@offline(*PROGRAMS)
def test_each_other_agent_resumes_and_is_told(tmp_path, client_type):
    client, claude = through_run(tmp_path, client_type, ClaudeCode)

    # The command is looked for, not its output, which Qwen Code loses on a busy machine.
    client.ask("Port the exporter.", [Step(run="echo quince"), Step("Quoting is left.")])
    [second] = claude.ask("Do the quoting.", [Step("Quoting works.")])
    third = client.ask("Review it.", [Step("It is sound.")])[-1]

    assert f"{client.name}, reply: Quoting is left." in memory_in(second)
    assert "quince" in third
    assert "quince" not in memory_in(third)
    assert "claude-code, reply: Quoting works." in memory_in(third)
