"""A page that is renamed or moved is still the same page."""

import shutil

import pytest

from tests.support.sessions import Session, ask, compile_, run


def test_a_session_goes_on_in_its_renamed_pages(shop, home):
    session = Session(shop).work("port the CSV exporter", end=False)
    page, handoff = session.page, session.handoff
    page = page.rename(page.parents[2] / "story.md")
    handoff = handoff.rename(handoff.with_name("exporter.md"))

    session.work("then tidy the imports")
    run("compile", "--rebuild", "--no-site")

    assert not list(home.wiki.glob("projects/*/*/**/2*-claude-code-*.md"))
    assert "tidy the imports" in page.read_text()
    assert "(handoffs/exporter.md)" in page.read_text()
    assert "(../story.md)" in handoff.read_text()


@pytest.mark.parametrize("loses_cache", [False, True])
@pytest.mark.parametrize("kind", ["session", "note"])
def test_feedback_follows(shop, home, kind, loses_cache):
    run("write-page", "--path", "notes/a", "--body", "The exporter is slow.", folder=shop)
    page = Session(shop).work("port the CSV exporter").page
    project = page.parents[2]
    page = page if kind == "session" else project / "notes" / "a.md"
    for verdict in ("helpful", "stale"):
        run("feedback", verdict, "--path", page.relative_to(project), folder=shop)
    new = page.rename(page.with_name("new.md")).relative_to(project).as_posix()
    if loses_cache:
        shutil.rmtree(home.cache)

    assert {hit["path"]: hit["flag"] for hit in ask("search", "exporter", folder=shop)}[new]
    read = ask("read-page", "--path", new, folder=shop)
    assert (read["flag"], len(read["feedback"])) == ("stale", 2)


def test_a_closing_and_the_deliveries_follow(shop):
    handoff = Session(shop).work("port the CSV exporter").handoff
    Session(shop).start()
    run("handoff", "close", folder=shop)
    handoff.rename(handoff.with_name("exporter.md"))

    assert "CSV exporter" not in run("briefing", folder=shop)
    (row,) = ask("handoff", "list", "--all", folder=shop)
    assert (row["state"], len(row["deliveries"])) == ("closed", 1)


def test_a_deleted_pages_feedback_stays_out_of_other_projects(shop):
    for project in ("one", "other"):
        run("write-page", "--project", project, "--path", "rules/a", "--body", "Use tabs.")
    run("feedback", "wrong", "--project", "one", "--path", "rules/a")
    run("delete-page", "--project", "one", "--path", "rules/a")
    compile_()
    assert ask("read-page", "--project", "other", "--path", "rules/a")["flag"] is None
