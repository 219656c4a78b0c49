"""Our reading of Codex's trust records, held against Codex itself."""

import json

import pytest

from memwiki_hooks import agents
from tests.e2e.machines import Machine
from tests.support.clients import CODEX, Codex
from tests.support.offline import offline

UNTRUSTED = "Codex does not trust"
FOREIGN = {"hooks": [{"type": "command", "command": "true"}]}


@pytest.mark.parametrize("folder", ["default", "linked CODEX_HOME"])
@offline(CODEX)
def test_we_report_trust_exactly_when_codex_does(tmp_path, folder):
    machine = Machine(tmp_path / "Größe's (1)", Codex)
    codex = machine.agent
    if folder != "default":
        (tmp_path / "link").symlink_to(codex.config_file.parent)
        codex.env["CODEX_HOME"] = str(tmp_path / "link")
    hooks_file = codex.config_file.with_name("hooks.json")
    hooks_file.write_text(json.dumps({"hooks": {"Stop": [FOREIGN]}}))

    def install():
        return machine.memwiki("install-hooks", "--agent", "codex", "--apply")

    def statuses():
        return [hook["trustStatus"] for hook in codex.hooks() if "memwiki-hook" in hook["command"]]

    count = len(agents.find("codex").events)
    assert UNTRUSTED in install()
    assert statuses() == ["untrusted"] * count

    codex.trust_hooks()
    assert UNTRUSTED not in install()
    assert statuses() == ["trusted"] * count

    content = json.loads(hooks_file.read_text())
    content["hooks"]["Stop"].reverse()  # trust goes by position
    hooks_file.write_text(json.dumps(content))
    assert f"{UNTRUSTED} Stop yet" in install()
    assert statuses().count("trusted") == count - 1
