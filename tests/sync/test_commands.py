"""`memwiki sync`, `memwiki probe` and the site's upload, on real stores."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from click.testing import CliRunner

from memwiki.cli import memwiki
from memwiki.sync.preview import preview
from memwiki.sync.site_upload import upload_site
from memwiki.sync.stores.probe import probe
from tests.support.s3 import Bucket
from tests.sync.machines import (
    PAGE,
    SCOPE,
    Machine,
    config_for,
    every_byte_in,
    mirror_of,
    objects_in,
)
from tests.sync.stores import Watched


def run(machine, *arguments):
    env = {"MEMWIKI_HOME": str(machine.home), "MEMWIKI_REMOTE": machine.config.remote}
    env["AWS_ENDPOINT_URL"] = machine.config.endpoint
    return CliRunner().invoke(memwiki, arguments, env=env, catch_exceptions=False)


def test_a_hand_edit_reaches_the_other_machine_and_its_index(desk, laptop):
    desk.write(PAGE, "# Use one queue\n")
    assert f"push  {PAGE}\n" in run(desk, "sync").output
    assert PAGE in json.loads(run(laptop, "sync", "--json").output)["pulled"]
    assert "Use one queue" in laptop.read(f"{SCOPE}/index.md")
    assert run(laptop, "sync").output.startswith("Up to date")


def write_page(machine, body):
    arguments = ("--project", "shop", "--path", "decisions/queue.md", "--body", body)
    assert run(machine, "write-page", *arguments).exit_code == 0


def sync_all(*machines):
    for machine in (*machines, *machines):
        assert run(machine, "sync").exit_code == 0


def clashes_in_status(machine):
    return json.loads(run(machine, "status", "--project", "shop", "--json").output)["conflicts"]


def test_pages_that_agents_wrote_on_different_lines_merge_without_a_clash(desk, laptop):
    write_page(desk, "one\n\ntwo\n\nthree")
    sync_all(desk, laptop)
    write_page(desk, "ONE\n\ntwo\n\nthree")
    write_page(laptop, "one\n\ntwo\n\nTHREE")
    sync_all(desk, laptop)
    (page,) = desk.home.wiki.glob("projects/*/decisions/queue.md")
    assert page.read_text().endswith("---\nONE\n\ntwo\n\nTHREE\n")
    assert clashes_in_status(desk) == []


def test_a_clash_in_a_json_record_shows_in_status_until_its_notice_is_deleted(desk, laptop):
    for machine in (desk, laptop):
        machine.write(
            f"{SCOPE}/project.json", json.dumps({"name": "shop", "id": str(machine.home)})
        )
    sync_all(desk, laptop)
    (notice,) = clashes_in_status(desk)
    assert clashes_in_status(laptop) == [notice]
    assert "(project.json)" in desk.read(notice)
    desk.delete(notice)
    sync_all(desk, laptop)
    assert clashes_in_status(laptop) == []


def test_hand_written_pages_keep_their_dates_so_that_indexes_agree(desk, laptop, store):
    for name, days in {"a": 20, "b": 30, "c": 10}.items():
        desk.write(path := f"{SCOPE}/notes/{name}.md", f"# {name}\n")
        os.utime(desk.home.wiki / path, (days * 86400, days * 86400))
    laptop.write(f"{SCOPE}/notes/b.md", "# b\n")  # the same page, written later
    laptop.write(f"{SCOPE}/notes/a.md", "# a\n")
    sync_all(desk, laptop)
    assert (laptop.home.wiki / SCOPE / "notes/a.md").stat().st_mtime == 20 * 86400
    assert desk.files() == laptop.files() == mirror_of(store)


def test_a_sync_that_pulls_a_purge_clears_the_site_and_the_history_too(desk, laptop):
    desk.write(PAGE, "# Queue\n\nMARKER-9\n")
    desk.sync()
    assert run(laptop, "compile").exit_code == 0
    log = ["git", "-C", laptop.home.wiki, "log", "--all", "--patch"]
    assert b"MARKER-9" in subprocess.check_output(log)
    desk.purge(PAGE)
    desk.sync()
    assert f"pull  {PAGE} (deleted)" in run(laptop, "sync").output
    assert b"MARKER-9" not in laptop.every_byte() + subprocess.check_output(log)


def test_without_a_remote_it_says_how_to_set_one(home):
    result = CliRunner().invoke(memwiki, ["sync"])
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "--remote" in result.stderr
    assert not home.root.exists()


def test_a_dry_run_foretells_the_sync_and_changes_nothing(desk, laptop, store):
    for path in (PAGE, "global/gone.md", "global/secret.md"):
        desk.write(path, "old\n")
    desk.sync()
    assert len(preview(laptop.home, laptop.config).pulled) == 3
    assert not laptop.home.root.exists()
    laptop.sync()
    desk.write(PAGE, "desk\n")
    desk.delete("global/gone.md")
    desk.purge("global/secret.md")
    desk.sync()
    for path in (PAGE, "global/new.md", "global/secret.md"):
        laptop.write(path, "laptop\n")
    before = laptop.every_byte(), every_byte_in(store)

    shown = run(laptop, "sync", "--dry-run").output
    assert f"clash {PAGE}\n" in shown
    assert "pull  global/gone.md (deleted)\n" in shown
    plan = preview(laptop.home, laptop.config)

    assert (laptop.every_byte(), every_byte_in(store)) == before
    assert (len(plan.pulled), plan.pushed) == (4, ["global/new.md", PAGE])
    assert plan.deleted == ["global/gone.md", "global/secret.md"]
    assert laptop.sync() == plan


def test_progress_counts_up_to_the_total(desk, laptop):
    for number in range(3):
        desk.write(f"global/{number}.md", f"{number}\n" * 200_000)
    last = {}
    for machine in (desk, laptop):
        machine.sync(progress=lambda doing, *counts: last.update({doing: counts}))
    assert last == {
        "Uploading": (1, 1),
        "Updating the mirror": (3, 3),
        "Reading changes": (1, 1),
        "Downloading": (1, 1),
        "Writing files": (3, 3),
    }


def test_a_machine_set_to_read_only_merges_but_never_writes(desk, laptop, store):
    laptop.config = replace(laptop.config, read_only=True)
    desk.write(PAGE, "a\nb\nc\n")
    desk.sync()
    laptop.sync()
    laptop.write(PAGE, "a\nb\nC\n")
    desk.write(PAGE, "A\nb\nc\n")
    desk.sync()
    watched = Watched(store)
    assert laptop.sync(store=watched).warnings == []
    assert laptop.read(PAGE) == "A\nb\nC\n"
    assert {verb for verb, _ in watched.requests} == {"list", "get"}


@pytest.mark.parametrize(
    ("action", "resource", "is_filled", "complaint"),
    [
        ("s3:ListBucket", "", True, "Anyone can list"),
        ("s3:GetObject", "/*", True, "Anyone can read wiki/, records/"),
        ("s3:GetObject", "/*", False, "Anyone can read wiki/, records/"),
        ("s3:GetObject", "/team/wiki/*", True, "Anyone can read wiki/ in"),
    ],
)
def test_probe_fails_once_the_bucket_is_public(
    tmp_path, minio_bucket, action, resource, is_filled, complaint
):
    desk = Machine(tmp_path / "desk", config_for(minio_bucket))
    if is_filled:
        desk.write(PAGE, "text")
        desk.sync()
    assert run(desk, "probe").exit_code == 0
    grant = {"Effect": "Allow", "Principal": "*", "Action": action}
    grant["Resource"] = f"arn:aws:s3:::{minio_bucket.name}{resource}"
    policy = json.dumps({"Version": "2012-10-17", "Statement": [grant]})
    minio_bucket.client.put_bucket_policy(Bucket=minio_bucket.name, Policy=policy)

    result = run(desk, "probe")

    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert complaint in result.stderr


def test_probe_accepts_another_stores_way_of_refusing(rclone_endpoint):
    assert probe(config_for(Bucket.create(rclone_endpoint))) == []


def test_probe_fails_when_we_are_refused_too(refusing_bucket):
    ((cause, remedy),) = probe(config_for(refusing_bucket))
    assert cause.endswith("answered AccessDenied.")
    assert remedy.startswith("Check the access key")


def test_probe_of_a_folder(config, store):
    store.root.chmod(0o700)
    assert probe(config) == []
    with TemporaryDirectory(dir="/tmp") as open_folder:
        Path(open_folder).chmod(0o755)
        assert "Every user" in probe(replace(config, remote=f"file://{open_folder}"))[0][0]
    store.root.rmdir()
    assert "is missing" in probe(config)[0][0]


BUILT = {"index.html", "old.html", "assets/a.js"}


def test_the_site_is_uploaded_by_difference_with_its_types(home, bucket):
    config = config_for(bucket)
    assert upload_site(home, config, BUILT) == []
    (home.site / "assets").mkdir(parents=True)
    for path in ("index.html", "old.html", "assets/a.js"):
        (home.site / path).write_text(path)
    bucket.write("site/stray.html", b"")
    assert upload_site(home, replace(config, read_only=True), BUILT) == []
    assert len(upload_site(home, config, BUILT)) == 4

    (home.site / "old.html").unlink()
    (home.site / "index.html").write_text("changed")
    assert upload_site(home, config, BUILT) == ["index.html", "old.html"]
    (home.cache / "site-upload.json").unlink()
    assert upload_site(home, config, BUILT) == []

    types = {
        key: bucket.client.head_object(Bucket=bucket.name, Key=f"team/{key}")["ContentType"]
        for key in bucket.keys()  # noqa: SIM118
    }
    assert types == {
        "site/assets/a.js": "text/javascript; charset=utf-8",
        "site/index.html": "text/html; charset=utf-8",
    }
    assert bucket.read("site/index.html") == b"changed"


def test_after_a_purge_the_site_loses_pages_that_others_uploaded(desk, store):
    desk.home.site.mkdir(parents=True)
    (desk.home.site / "index.html").write_text("home")
    upload_site(desk.home, desk.config, BUILT)
    store.put("site/secret.html", b"MARKER-9")
    desk.purge("global/secret.md")
    upload_site(desk.home, desk.config, BUILT)
    assert objects_in(store, "site") == {"site/index.html": b"home"}
