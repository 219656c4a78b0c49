"""What a released version stored opens whole. Never regenerate these fixtures: add new ones."""

from tests.release.conftest import RELEASED, source_files
from tests.support.sessions import Session, ask, compile_, pages, run


def assert_remembers_everything():
    briefing = run("briefing")
    for fact in (
        "Port the dates",
        "column order",
        "csv.writer",
        "half ported",
        "SQLite",
        "British",
    ):
        assert fact in briefing
    states = {it["title"]: it["state"] for it in ask("handoff", "list", "--all")}
    assert states["Port the CSV exporter"] == "superseded"
    assert ask("read-page", "--path", "notes/proxy")["flag"] == "stale"
    assert ask("read-page", "--path", "rules/style")["backlinks"] == ["decisions/database.md"]
    assert ask("search", "ported", "--kind", "log")


def test_the_data_folder_opens_unchanged_and_its_sessions_go_on(released, home):
    compile_()

    assert source_files(RELEASED / "home" / "wiki").items() < source_files(home.wiki).items()
    assert "list the open ports" in "".join(pages("sessions"))
    assert ask("status")["problems"] == []
    assert_remembers_everything()
    for name, earlier in (("first", "port the CSV exporter"), ("idle", "add a dark theme")):
        page = Session(released, name=name).work("then tidy the imports").page.read_text()
        assert (page.count("memwiki:begin"), page.count(f"> {earlier}")) == (1, 1)
    Session(released, name="purged").work("rename the secret flag")
    compile_()
    assert "secret flag" not in "".join(pages("sessions"))


def test_a_new_machine_gets_the_whole_wiki_from_the_remote(released, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / "new"))

    run("sync")

    assert source_files(tmp_path / "new" / "wiki") == source_files(RELEASED / "home" / "wiki")
    assert_remembers_everything()


def test_a_rebuild_gives_new_handoffs_and_keeps_edits_and_closings(released, home):
    compile_()
    edited = next(home.wiki.glob("projects/shop-*/handoffs/*-codex-16367aacb67a.md"))
    edited.write_text(edited.read_text().replace("<!-- memwiki:end", "Ask Ida.\n<!-- memwiki:end"))
    run("handoff", "close", "--all")
    states = {row["path"]: row["state"] for row in ask("handoff", "list", "--all")}
    assert "## State" not in edited.read_text()

    run("compile", "--rebuild", "--no-site")

    assert edited.read_text().index("Ask Ida.") < edited.read_text().index("## State")
    assert {row["path"]: row["state"] for row in ask("handoff", "list", "--all")} == states
    assert "closed" in states.values()
