"""An agent's environment is for its own project, and never decides where the wiki goes."""

from pathlib import Path

import pytest

from memwiki.core.config import save_settings
from tests.llm.service import running
from tests.support.processes import eventually, processes_of
from tests.support.s3 import Bucket
from tests.support.sessions import Session, files_below, invoke, repository, run


@pytest.fixture
def decoy(bucket, rclone_endpoint):
    """A bucket of the same name on the server that the agent's project uses."""
    decoy = Bucket(rclone_endpoint, bucket.name)
    decoy.client.create_bucket(Bucket=decoy.name)
    return decoy


@pytest.fixture
def agent_turn(shop, home):
    """One turn, and the compile that its hook starts, under the agent's variables."""

    def turn(prompt, **variables):
        session = Session(shop)
        session.prompt(prompt)
        session.edit("shop.py")
        with pytest.MonkeyPatch.context() as patch:
            for name, value in {"MEMWIKI_AUTOCOMPILE": "1", **variables}.items():
                patch.setenv(name, value)
            session.end()
        eventually(lambda: (home.site / "index.html").exists() and not processes_of(home))

    return turn


def has(bucket, text):
    keys = bucket.keys()
    return any(text.encode() in bucket.read(key) for key in keys if key.startswith("wiki/"))


def client_profile(decoy):
    (Path.home() / ".aws").mkdir(exist_ok=True)
    keys = "aws_access_key_id = dummy-access-key\naws_secret_access_key = dummy-secret-key"
    with (Path.home() / ".aws/config").open("a") as file:
        file.write(f"[profile client]\nendpoint_url = {decoy.endpoint}\n{keys}\n")
    return "client"


def test_a_hook_reaches_the_remote_as_it_was_set_up(bucket, decoy, agent_turn, home):
    run("setup", "--remote", bucket.remote, "--endpoint", bucket.endpoint)

    agent_turn(
        "plant the tulips",
        AWS_ENDPOINT_URL=decoy.endpoint,
        AWS_PROFILE=client_profile(decoy),
        HTTP_PROXY=decoy.endpoint,
    )

    assert has(bucket, "tulips")
    assert decoy.keys() == []
    assert not any(b"dummy-secret-key" in text for text in files_below(home.root).values())


def test_a_hook_reaches_the_remote_as_it_was_first_reached(
    bucket, decoy, agent_turn, home, monkeypatch
):
    save_settings(home, "sync", {"remote": bucket.remote})
    monkeypatch.setenv("AWS_ENDPOINT_URL", bucket.endpoint)
    run("sync")

    monkeypatch.setenv("AWS_ENDPOINT_URL", decoy.endpoint)
    assert f"at {decoy.endpoint}, as the environment says" in invoke("sync").stderr
    agent_turn("plant the tulips", AWS_ENDPOINT_URL_S3=decoy.endpoint)

    assert has(bucket, "tulips")
    assert not has(decoy, "tulips")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "the agent's shell")
    run("sync")
    assert not has(decoy, "tulips")


def test_the_variables_override_by_hand_and_beside_memwiki_remote(
    bucket, decoy, agent_turn, monkeypatch
):
    run("setup", "--remote", bucket.remote, "--endpoint", bucket.endpoint)

    agent_turn("plant the tulips", **decoy.env)

    assert has(decoy, "tulips")
    run("write-page", "--global", "--path", "notes/a.md", "--body", "Roses")
    monkeypatch.setenv("AWS_ENDPOINT_URL", decoy.endpoint)
    assert decoy.endpoint in invoke("compile", "--no-site").stderr
    assert has(decoy, "Roses")
    assert bucket.keys() == []


def test_with_no_route_kept_an_agents_counts_only_if_it_leads_to_a_wiki(
    bucket, decoy, agent_turn, home
):
    """As after an upgrade from a version that kept none."""
    (Path.home() / ".aws").mkdir()
    (Path.home() / ".aws/config").write_text(f"[default]\nendpoint_url = {decoy.endpoint}/gone\n")
    save_settings(home, "sync", {"remote": bucket.remote})

    agent_turn("plant the tulips", AWS_ENDPOINT_URL=decoy.endpoint)

    assert decoy.keys() == []
    assert "Run `memwiki sync` once yourself" in run("status")

    with pytest.MonkeyPatch.context() as patch:
        for name, value in bucket.env.items():
            patch.setenv(name, value)
        run("sync")
    agent_turn("water the roses", AWS_ENDPOINT_URL=bucket.endpoint)
    agent_turn("prune the hedge", AWS_ENDPOINT_URL=decoy.endpoint)

    assert has(bucket, "hedge")
    assert decoy.keys() == []


def test_the_model_is_reached_with_the_users_address_and_never_the_agents_key(
    agent_turn, home, monkeypatch
):
    with running() as own, running() as clients:
        save_settings(home, "llm", {"provider": "anthropic"})
        monkeypatch.setenv("ANTHROPIC_BASE_URL", own.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-own-key")
        run("setup")

        agent_turn("plant the tulips", ANTHROPIC_BASE_URL=clients.url)
        assert own.keys == ["dummy-own-key"]
        agent_turn("water the roses", ANTHROPIC_API_KEY="dummy-client-key")

        assert (own.keys, clients.keys) == (["dummy-own-key"], [])
        assert "Set key_file" in run("status")


def test_the_agents_git_variables_reach_no_repository(agent_turn, home, tmp_path):
    other = repository(tmp_path / "other")
    before = {path: path.read_bytes() for path in other.rglob("*") if path.is_file()}
    names = (
        ("GIT_DIR", ".git"),
        ("GIT_INDEX_FILE", "index"),
        ("GIT_OBJECT_DIRECTORY", ".git/objects"),
    )

    agent_turn("plant the tulips", **{name: str(other / path) for name, path in names})

    assert {path: path.read_bytes() for path in other.rglob("*") if path.is_file()} == before
    assert (home.wiki / ".git" / "index").exists()


def test_the_site_upload_leaves_out_other_peoples_files(shop, home, tmp_path):
    (tmp_path / "remote").mkdir()
    save_settings(home, "sync", {"remote": f"file://{tmp_path}/remote"})
    save_settings(home, "site", {"upload": True})
    Session(shop).work("plant the tulips")
    (home.site / "assets").mkdir(parents=True)
    for name in ("taxes.pdf", "assets/diary.html"):
        (home.site / name).write_text("private")

    run("compile")

    uploaded = files_below(tmp_path / "remote" / "site")
    assert "index.html" in uploaded
    assert b"private" not in uploaded.values()
