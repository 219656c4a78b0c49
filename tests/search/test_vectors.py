import os
import subprocess
import sys

import pytest

from memwiki.core.config import save_settings
from memwiki.core.settings import VectorsConfig
from memwiki.search import vectors
from memwiki.wiki.catalog import Catalog
from tests.support import tools
from tests.support.processes import eventually, processes_of, watcher
from tests.support.sessions import Session, ask, compile_, files_below, refusal, run

PARAPHRASE = "which relational database do we use"
_FOR_DOWNLOADS = ("HF_HUB_", "SSL_CERT_", "HTTPS_PROXY", "https_proxy")
_OBTAIN = """
import pathlib, sys
from memwiki.search.embedding import obtain
print(obtain(sys.argv[1], pathlib.Path(sys.argv[2])))
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The default model, downloaded by name as for a user, and kept for the next run."""
    env = {name: value for name, value in os.environ.items() if name.startswith(_FOR_DOWNLOADS)}
    command = [sys.executable, "-c", _OBTAIN, VectorsConfig().model, tools.TOOLS / "models"]
    env["HOME"] = str(tmp_path_factory.mktemp("downloader"))
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        tools.missing(f"the embedding model ({done.stderr.splitlines()[-1]})")
    return done.stdout.strip()


@pytest.fixture(autouse=True)
def wiki(shop, monkeypatch):
    monkeypatch.chdir(shop)
    write("notes/orders.md", "# Orders\n\nOrders live in Postgres tables, queried with SQL.")
    write("notes/look.md", "# Look\n\nDark colours and large type by default.")
    write("notes/lunch.md", "# Lunch\n\nThe canteen serves soup on Fridays.")


@pytest.fixture
def embedded(wiki, home, model):
    save_settings(home, "vectors", {"enabled": True, "model": model})
    compile_()


def write(path, body, *options):
    run("write-page", "--path", path, "--body", body, *options)


def found(query, *options):
    return [it["path"] for it in ask("search", query, *options)]


def test_they_are_off_by_default(home):
    compile_()
    assert found(PARAPHRASE) == []
    assert not home.vectors.exists()


def test_a_page_is_found_by_meaning_alone(embedded, home):
    (result,) = ask("search", PARAPHRASE, "--explain")
    assert result["path"] == "notes/orders.md"
    assert result["explain"]["meaning"] > 0
    assert found("sailing around the horn") == found("") == found("\ud83d \x00") == []
    save_settings(home, "vectors", {"enabled": False})
    assert found(PARAPHRASE) == []


def test_the_page_with_the_words_stays_first(embedded):
    filler = "The canteen serves soup, and the lift is slow. " * 6
    write("notes/memo.md", f"# Memo\n\n{filler} The SQL engine was replaced. {filler}")
    compile_()
    results = ask("search", "SQL engine replaced", "--explain")
    assert [it["path"] for it in results] == ["notes/memo.md", "notes/orders.md"]
    assert [it["explain"]["meaning"] for it in results] == [vectors.WEIGHT] * 2


def test_filters_and_projects_hold(embedded):
    write("notes/other.md", "# Other\n\nWe use a relational database.", "--project", "other")
    compile_()
    assert found(PARAPHRASE) == ["notes/orders.md"]
    assert found(PARAPHRASE, "--kind", "decision") == []


def test_only_what_changed_is_embedded(embedded, home, model, shop):
    def update(seconds=1000):
        with Catalog.open(home) as catalog:
            return vectors.update(catalog, VectorsConfig(True, model), seconds)

    assert update() == 0
    write("notes/look.md", "# Look\n\nLight colours.")
    run("write-page", "--path", "notes/lunch.md", "--pinned")
    Session(shop).work("Add a basket to the shop")
    run("handoff")
    assert (update(seconds=-1), update(), update()) == (0, 2, 0)
    for file in home.cache.glob("catalog.*"):
        file.unlink()
    assert update() == 0


def test_the_watcher_embeds(home, model):
    save_settings(home, "vectors", {"enabled": True, "model": model})
    with watcher("--no-site"):
        assert eventually(lambda: found(PARAPHRASE)) == ["notes/orders.md"]


def test_the_compile_that_a_write_starts_embeds(home, model, monkeypatch):
    save_settings(home, "vectors", {"enabled": True, "model": model})
    monkeypatch.setenv("MEMWIKI_AUTOCOMPILE", "1")
    write("notes/look.md", "# Look\n\nLight colours.")
    eventually(lambda: found(PARAPHRASE))
    eventually(lambda: not processes_of(home))
    assert found(PARAPHRASE) == ["notes/orders.md"]


def test_a_page_is_judged_by_its_words_until_it_is_embedded(embedded):
    write("notes/orders.md", "# Orders\n\nThey come by telephone.")
    assert found(PARAPHRASE) == []
    write("notes/soup.md", "# Soup recipe\n\nThe soup recipe needs leeks.")
    assert found("soup recipe")[:2] == ["notes/soup.md", "notes/lunch.md"]


def test_a_purge_takes_the_vectors_even_when_they_are_off(embedded, home):
    save_settings(home, "vectors", {"enabled": False})
    assert b"notes/orders.md" in b"".join(files_below(home.cache).values())
    run("purge", "--path", "notes/orders.md", "--confirm")
    assert b"notes/orders.md" not in home.vectors.read_bytes()


def test_search_falls_back_to_text_when_the_model_is_gone(home, model, tmp_path):
    (link := tmp_path / "model").symlink_to(model)
    save_settings(home, "vectors", {"enabled": True, "model": str(link)})
    compile_()
    link.unlink()
    done = memwiki("search", "postgres", "--explain")
    assert "notes/orders.md" in done.stdout
    assert "meaning" not in done.stdout
    assert (done.returncode, done.stderr) == (0, "")


def test_a_folder_without_a_model_is_named(home, tmp_path):
    save_settings(home, "vectors", {"enabled": True, "model": str(tmp_path)})
    assert "holds no usable" in refusal("compile", "--no-site")
    assert found("postgres") == ["notes/orders.md"]


def test_a_failed_download_is_one_line(home, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    save_settings(home, "vectors", {"enabled": True})
    (line,) = memwiki("compile", "--no-site").stderr.splitlines()
    assert "could not be downloaded" in line
    assert found("postgres") == ["notes/orders.md"]


def test_without_the_extra_the_remedy_is_named(embedded, monkeypatch):
    monkeypatch.delitem(sys.modules, "memwiki.search.embedding")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "memwiki[vectors]" in refusal("compile", "--no-site")
    assert found("postgres") == ["notes/orders.md"]


def memwiki(*arguments):
    command = [sys.executable, "-m", "memwiki", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)
