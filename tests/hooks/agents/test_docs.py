import re
import subprocess

from memwiki_hooks import agents
from tests.hooks.agents.matrix import PAGE, current_page
from tests.support.clients import CLIENTS, FURTHER_CLIENTS
from tests.support.sessions import run
from tests.support.tools import REPOSITORY


def test_the_matrix_is_current():
    assert PAGE.read_text("utf-8") == current_page(), "run `python -m tests.hooks.agents.matrix`"


def test_an_agent_claims_a_version_only_if_that_one_is_installed_and_run():
    claims = {client.name: client.tested for client in agents.known_clients() if client.tested}
    script = (REPOSITORY / ".ci" / "install-tools").read_text()
    pinned = re.findall(r"(?m)^    \S+@([\d.]+)$", script)
    assert claims.keys() == {client.name for client in CLIENTS + FURTHER_CLIENTS}
    assert sorted(claims.values()) == sorted(pinned)


def test_the_example_for_scripts_leaves_a_handoff_and_receives_it(shop):
    example = re.search(r"(?s)## Your own scripts.*?```sh\n(.*?)```", PAGE.read_text("utf-8"))[1]

    def briefing(session):
        command = ["sh", "-e", "-c", example.replace("nightly-41", session)]
        return subprocess.run(command, cwd=shop, capture_output=True, text=True, check=True).stdout

    assert briefing("first") == ""
    run("compile", "--no-site")
    received = briefing("second")
    assert received.startswith("<memwiki-memory>")
    assert "pin the CSV library" in received
    assert "test_export" in received
