"""A warning is shown where its cause is, for as long as the cause lasts."""

import json
import resource
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from memwiki.core.config import load_config, save_settings, tolerant_config
from memwiki.gateway import audit
from memwiki.install import service
from memwiki_hooks import health, log
from memwiki_hooks.main import handle
from tests.support.sessions import Session, compile_, invoke, pages, refusal, repository, run


@pytest.fixture
def settings(home):
    home.create()
    return home.config_file.write_text


def test_a_typo_is_named_and_the_other_settings_still_apply(shop, home, settings, tmp_path):
    settings('[machine]\nname = "desk"\n[site]\nprot = 9000\n')
    rows = [
        {"sessionId": "g", "projectHash": "h"},
        {"id": "1", "type": "gemini", "content": "Done: 41."},
    ]
    (transcript := tmp_path / "chat.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in rows))
    gemini = Session(shop, "gemini-cli", transcript_path=str(transcript))
    gemini.send("BeforeAgent", prompt="port the CSV exporter")
    gemini.send("AfterAgent", prompt_response="Done: 41.")

    result = invoke("compile", "--no-site")

    assert result.exit_code == 0
    assert result.stderr.count("unknown setting site.prot (try site.port)") == 1
    assert "on desk" in pages("sessions")[0]
    assert "Done: 41." in pages("sessions")[0]
    assert "try site.port" in Session(shop).start()


@pytest.mark.parametrize(
    "written",
    [
        "[capture]\nexlude = ['secrets']\n[redact]\npattern = 'ACME-7'\npersonel = true",
        "[captur]\nexclude = ['secrets']\n[Redact]\npatterns = ['ACME-7']\npersonal = 'yes'",
        "exclude = ['secrets']\n[site]\npatterns = ['ACME-7']\npersonal = true",
        "[capture]\nexclude = ['a']\n[capture]\nexclude = ['secrets']\n[sync\n"
        "[redact]\npatterns = ['ACME-7']\npersonal = true",
    ],
)
def test_a_mistaken_privacy_setting_still_protects(shop, settings, written):
    settings(written)
    session = Session(shop)
    session.edit("secrets/plan.txt")
    session.work("port ACME-7 for dev@example.org")

    told = Session(shop).start()

    assert "port [REDACTED] for [REDACTED]" in told
    assert "plan.txt" not in told
    assert "config.toml is not valid" in told


def test_nothing_is_recorded_while_a_privacy_setting_cannot_be_parsed(shop, home, settings):
    settings('[redact]\npatterns = ["ACME-\\d+"]\n')

    Session(shop).work("port ACME-7")

    assert "nothing is recorded" in Session(shop).start()
    assert not (home.root / "spool").exists()
    settings("[redact]\npatterns = ['ACME-\\d+']\n")
    assert health.problems(str(home)) == []


@pytest.mark.parametrize("line", ["transcript = false", "transcripts = 'no'"])
def test_a_mistake_does_not_turn_transcripts_on(home, settings, line):
    settings(f"[capture]\n{line}\n")
    assert not tolerant_config(home).capture.transcripts


def test_a_mistake_sends_nothing_to_a_default(home, settings):
    settings(
        '[sync]\nremote = "s3://notes"\nendpont = "http://127.0.0.1:9"\n'
        '[llm]\nprovider = "anthropic"\nskip_project = ["vault"]\n'
        '[mcp]\ntool = ["read"]\n[gateway.oauth]\nproject = ["shop"]\n'
    )

    config = load_config(home)

    assert (config.sync.remote, config.llm.provider, config.mcp.tools) == ("", "", ())
    assert "try sync.endpoint" in refusal("probe")
    assert "try gateway.oauth.projects" in invoke("serve", "--port", "0").stderr.splitlines()[-1]


def test_a_broken_marker_warns_in_its_own_folder_until_it_is_mended(shop, home, tmp_path):
    garden = repository(tmp_path / "garden")
    (shop / ".memwiki.toml").write_text("exlude = []")

    assert "try exclude" in Session(shop).start()
    assert Session(garden).start() == ""
    (shop / ".memwiki.toml").write_text("exclude = []")
    assert Session(shop).start() == ""
    assert health.problems(str(home)) == []


def test_a_warning_ends_with_the_remote_and_leaves_the_briefed_line(shop, home, tmp_path):
    save_settings(home, "sync", {"remote": f"file://{tmp_path}/unplugged"})
    Session(shop).work("port the CSV exporter")
    invoke("compile", "--no-site")

    start = {"session_id": "next", "cwd": str(shop)}
    shown = json.loads(handle(str(home), "claude-code", "SessionStart", start))["systemMessage"]

    assert "briefed on “Port the CSV exporter”" in shown
    assert "unplugged is missing" in shown
    save_settings(home, "sync", {"remote": ""})
    assert "warning" not in Session(shop).start()


def test_a_turn_lost_to_a_full_disk_is_told_once(shop, home):
    Session(shop).work("port the CSV exporter")
    subprocess.run(
        [sys.executable, "-c", "from memwiki_hooks.main import main; main()", "codex", "Stop"],
        input=json.dumps({"session_id": "s", "cwd": str(shop), "text": "Done."}).encode(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        check=True,
    )
    compile_()

    assert "disk was full" in run("status", folder=shop)
    assert "disk was full" in Session(shop).start()
    assert "disk was full" not in Session(shop).start()


def test_the_error_log_has_a_traceback_and_no_secret(shop, home):
    Session(shop).work("port the CSV exporter")
    crash = ValueError("password=made-up-value-41")
    with mock.patch("memwiki.search.index.SearchIndex.update", side_effect=crash):
        invoke("compile", "--no-site")

    written = Path(log.error_log(str(home))).read_text()

    assert "Traceback of ValueError" in written
    assert "index.py" in written
    assert "made-up" not in written
    findings = json.loads(invoke("doctor", "--json", folder=shop).stdout)
    assert any(log.error_log(str(home)) in finding["message"] for finding in findings)


def test_logs_keep_their_size(home, monkeypatch):
    monkeypatch.setattr(log, "LARGEST_FILE", 1000)
    monkeypatch.setattr(audit, "LARGEST_FILE", 1000)
    (launchd := Path.home() / "Library/Logs/memwiki.log").parent.mkdir(parents=True)
    with launchd.open("ab", buffering=0) as output:
        for number in range(100):
            log.log_error(str(home), f"failure {number:50}")
            with audit.recording(home, {"target": str(number)}):
                output.write(b"x" * 60)
                service.rotate_log()

    for path in (log.error_log(str(home)), home.audit_log, launchd):
        sizes = [file.stat().st_size for file in Path(path).parent.iterdir()]
        assert len(sizes) == 2
        assert max(sizes) < 1200
    targets = [int(entry["target"]) for entry in audit.entries(home)]
    assert targets == list(range(targets[0], 100))
