import shutil
from pathlib import Path

import pytest

from memwiki.wiki import layout
from tests.support.sessions import files_below, repository

RELEASED = Path(__file__).with_name("format-1")


def source_files(wiki):
    files = files_below(wiki)
    return {
        path: files[path] for path in files if layout.belongs(path) and not layout.is_derived(path)
    }


@pytest.fixture
def released(home, tmp_path, monkeypatch):
    """A data folder and a remote as the first release wrote them, and a clone of their project."""
    shutil.copytree(RELEASED / "home", home.root)
    shutil.copytree(RELEASED / "bucket", tmp_path / "bucket")
    monkeypatch.setenv("MEMWIKI_REMOTE", (tmp_path / "bucket").as_uri())
    monkeypatch.chdir(clone := repository(tmp_path / "clone", "https://example.org/team/shop"))
    return clone
