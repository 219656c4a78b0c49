import os
import shutil
import subprocess
from pathlib import Path

import pytest

from memwiki.core.settings import SyncConfig
from tests.support import tools
from tests.sync.machines import PAGE, Machine

FOLDER = tools.REPOSITORY / "infra" / "backup"


@pytest.fixture(autouse=True)
def restic_settings(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(tools.need_program('restic')).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("RESTIC_PASSWORD", "dummy-password")


def back_up(*arguments):
    command = [FOLDER / "memwiki-backup", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def restic(repository, *arguments):
    subprocess.run(["restic", "--quiet", "--repo", repository, *arguments], check=True)


def contents(folder):
    return {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*") if it.is_file()}


def test_a_wiki_is_restored_whole_from_either_place_though_a_third_is_down(tmp_path, bucket):
    (tmp_path / "remote").mkdir()
    desk = Machine(tmp_path / "Test User's (work)", SyncConfig(f"file://{tmp_path}/remote"))
    for path in (PAGE, "global/図 1.png", ".git/HEAD"):
        desk.write(path, f"MARKER-9 in {path}\n")
    desk.sync()
    whole = contents(desk.home.wiki)
    del whole[Path(".sync-mark")]
    places = ["external disk", f"s3:{bucket.endpoint}/{bucket.name}/team"]
    for place in places:
        restic(place, "init")

    result = back_up(desk.home.wiki, "unplugged", *places)

    assert result.returncode == 1
    assert result.stderr.count("memwiki-backup:") == 1
    assert "the backup to unplugged failed" in result.stderr
    assert b"MARKER-9" not in b"".join(contents(Path(places[0])).values())
    desk.write(PAGE, "written after the backup\n")
    desk.sync()
    for place in places:
        shutil.rmtree(desk.home.wiki)
        restic(place, "restore", "latest", "--target", desk.home.wiki)
        assert contents(desk.home.wiki) == whole
    assert not desk.sync().pushed
    assert desk.read(PAGE) == "written after the backup\n"


def test_an_empty_wiki_is_not_backed_up(tmp_path):
    result = back_up(tmp_path / "nowhere", "first", "second")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "missing or empty" in result.stderr
