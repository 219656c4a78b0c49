"""`--serve` and `memwiki open`."""

import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from memwiki.cli.open import command as open_command
from memwiki.core.config import save_settings
from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki.publish.server import serving
from tests.publish.wikis import SHOP

NOTE = f"{SHOP}/notes/Größe 50%.md"


@pytest.fixture
def address(wiki):
    wiki.write(NOTE, "First text.")
    wiki.build()
    with serving(wiki.home, 0) as served:
        yield served


def get(address, path="/", **headers):
    with closing(HTTPConnection(urlsplit(address).netloc, timeout=10)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def test_it_serves_pages_and_folders_on_loopback(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert "First text." in get(address, f"/{SHOP}/notes/Gr%C3%B6%C3%9Fe%2050%25.html?x").text
    assert get(address, f"/{SHOP}").headers["Location"] == f"/{SHOP}/"
    assert "<h1>shop</h1>" in get(address, f"/{SHOP}/").text
    assert get(address, **{"If-None-Match": get(address).headers["ETag"]}).status == 304


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *(
            (host, 200)
            for host in ["localhost:8765", "LOCALHOST", "127.0.0.1:1", "[::1]:80", "[::1]"]
        ),
        *((host, 403) for host in ["wiki.example", "localhost.example:8765", "", "a@localhost"]),
    ],
)
def test_it_answers_only_to_its_own_names(address, host, status):
    response = get(address, Host=host)
    assert (response.status, "shop" in response.text) == (status, status == 200)


def test_nothing_outside_the_site_is_served(wiki, address):
    private = wiki.home.root / "format.json"
    (wiki.home.site / "link.json").symlink_to(private)
    paths = [
        "/../format.json",
        "/%2e%2e/format.json",
        f"/x/{private}",
        f"/%2f{private}",
        "/link.json",
    ]
    assert {
        get(address, path).status for path in [*paths, "/%00", "/search/", f"/{'x' * 999}"]
    } == {404}


def test_another_origin_cannot_load_the_search_data(address, tab, tmp_path):
    load = """(src) => new Promise((resolve) => document.head.append(Object.assign(
        document.createElement("script"),
        { src, onload: () => resolve(true), onerror: () => resolve(false) })))"""
    with serving(Home(tmp_path / "other"), 0) as other:
        tab.page.goto(f"{other}absent")
        assert not tab.page.evaluate(load, f"{address}search/manifest.js")
    tab.page.goto(f"{address}absent")
    assert tab.page.evaluate(load, f"{address}search/manifest.js")


def test_a_busy_or_impossible_port_is_a_clear_error(wiki, address):
    port = urlsplit(address).port
    for wanted, cause in [(port, f"Port {port} is in use"), (70000, "70000 is no port")]:
        with pytest.raises(MemwikiError, match=rf"{cause}.*--port"), serving(wiki.home, wanted):
            pass


def test_an_open_page_follows_its_file(wiki, address, tab):
    tab.page.goto(f"{address}{SHOP}/notes/new.html")
    tab.page.get_by_role("heading", name="No such page").wait_for()
    for title in ("Created", "Edited"):
        wiki.write(f"{SHOP}/notes/new.md", f"# {title}")
        wiki.build()
        tab.page.get_by_role("heading", name=title).wait_for()
    for _ in range(2):
        with tab.page.expect_response(lambda response: response.request.method == "HEAD"):
            pass
    assert len([url for url in tab.requests if url.endswith("page.js")]) == 2, "reloaded needlessly"


def test_open_uses_the_running_server(wiki, address, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(
        f"#!{sys.executable}\nimport sys\nopen({str(opened)!r}, 'w').write(sys.argv[1])"
    )
    browser.chmod(0o755)
    save_settings(wiki.home, "site", {"port": urlsplit(address).port})
    environment = os.environ | {"BROWSER": str(browser)}
    subprocess.run([sys.executable, "-m", "memwiki", "open"], env=environment, check=True)
    assert opened.read_text() == address


def test_open_builds_the_files_if_the_port_serves_something_else(wiki, tmp_path):
    wiki.write(NOTE, "Never built.")
    with serving(Home(tmp_path / "other"), 0) as other:
        save_settings(wiki.home, "site", {"port": urlsplit(other).port})
        result = CliRunner().invoke(open_command, ["--print"])
    assert result.output == f"{wiki.url()}\n"
    assert "Never built." in wiki.html(NOTE)
