"""From install to uninstall, with each real client."""

import pytest

from memwiki.digest.timeline import merge
from memwiki_hooks import spool
from tests.e2e.machines import Machine, memory_in
from tests.support.clients import CLIENTS, PROGRAMS
from tests.support.model import Step
from tests.support.offline import offline

PROMPT = "Make the date parser accept ISO week numbers."
FAILING = "echo no leap weeks; exit 3"
REMARK = "The regex did not work because it cannot tell leap weeks apart, so I reverted it."
ANSWER = "The parser is not finished.\n\nNext step: build the date with date.fromisocalendar."


def pin(machine, name, text):
    machine.memwiki("write-page", "--path", f"decisions/{name}.md", "--body", text, "--pinned")


def story(observations):
    """What happened, with what both the hooks and the transcript saw counted once."""
    events = [it for it in merge(observations) if it.get("text") or "command" in it]
    return [it.get("text") or (it["command"], it["ok"]) for it in events]


@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.name)
@offline(*PROGRAMS)
def test_capture_briefing_mcp_import_and_uninstall(tmp_path, client):
    machine = Machine(tmp_path / "Test User's (work)", client, MEMWIKI_AUTOCOMPILE="0")
    agent, name = machine.agent, client.name
    machine.memwiki("install-hooks", "--agent", name, "--apply")
    machine.memwiki("install-mcp", "--client", name, "--apply")
    agent.trust_hooks()
    pin(machine, "weeks", "Weeks start on Monday.")

    script = [Step(run=FAILING), Step(REMARK, run=FAILING), Step(run="true"), Step(ANSWER)]
    requests = agent.ask(PROMPT, script)
    machine.memwiki("compile", "--no-site")
    session, observations = machine.observed(name)
    told = [PROMPT, (FAILING, False), REMARK, (FAILING, False), ("true", True), ANSWER]
    assert story(observations) == told
    assert all(memory_in(request).count("Weeks start on Monday") == 1 for request in requests)

    # The same story, from the transcript alone.
    imported = Machine(tmp_path / "import", client, MEMWIKI_AUTOCOMPILE="0")
    imported.agent.env["HOME"] = str(machine.home)
    assert imported.memwiki("import") == "Imported 1 session.\n"
    assert imported.observed(name)[0] == session
    assert story(imported.observed(name)[1]) == told

    # Resumed, and without the flag that skips approvals.
    pin(machine, "years", "Years have four digits.")
    write = agent.use("write_page", path="notes/zones.md", body="Zones are ignored.")
    steps = [*write, Step("Noted.")]
    first, *_ = agent.ask("Note that.", steps, session=session, yolo=agent.asks_before_mcp)
    assert PROMPT in first
    assert memory_in(first).count("Weeks start on Monday") == 1
    assert memory_in(first).count("Years have four digits") == 1
    assert "Zones are ignored." in machine.memwiki("read-page", "--path", "notes/zones.md")

    memory = memory_in(agent.compact(session))
    assert "own record before its compaction" in memory
    assert "cannot tell leap weeks apart" in memory
    assert "Weeks start on Monday" in memory

    machine.memwiki("compile", "--no-site")
    machine.memwiki("uninstall", "--apply")
    [request] = agent.ask("Anyone there?", [Step("No.")])
    assert "write_page" not in request
    assert memory_in(request) == ""
    assert spool.pending(str(machine.data)) == []
