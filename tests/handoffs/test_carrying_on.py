"""What the next agent learns when a session wrote its handoff, went on, or broke off."""

import time

import pytest

from tests.support.sessions import Session, commit_all, compile_, run


def briefing(folder):
    compile_()
    return run("briefing", folder=folder)


def write_handoff(folder, *options):
    run(
        "handoff", "write", "--body", "Quoting is left to do in export.py.", *options, folder=folder
    )
    time.sleep(0.002)  # times are kept to the millisecond


def test_work_after_a_written_handoff_is_told_beside_it(shop):
    session = Session(shop).work("port the exporter to streaming", "export.py", end=False)
    session.prompt("wrap up")
    write_handoff(shop, "--agent", session.agent, "--session", session.name)
    session.stop("I wrote the status, the log and the handoff.")
    assert "went on" not in briefing(shop)

    session.work("do the quoting now", "export.py", "Quoting is done. Next step: release 2.0.")

    told = briefing(shop)
    assert told.index("left to do") < told.index("went on") < told.index("release 2.0")
    assert "Changed since" not in told


def test_a_writer_that_names_no_session_is_taken_for_its_agents_running_one(shop):
    Session(shop).work("rename the invoice table")
    session = Session(shop).work("port the exporter to streaming", "export.py", end=False)
    Session(shop, "codex").work("speed up the search", end=False)
    session.prompt("wrap up")
    write_handoff(shop, "--agent", session.agent)
    session.stop("I wrote the status, the log and the handoff.")

    given = briefing(shop).partition("Other open handoffs")[0]

    assert "Quoting is left to do" in given
    assert "port the exporter" in given


def test_a_session_that_breaks_off_at_once_passes_on_what_was_open(shop):
    first = Session(shop)
    first.prompt("port the exporter to streaming")
    first.edit("export.py")
    first.shell("pytest", "FAILED t.py::test_quotes\n1 failed", exit=1)
    first.stop("Half is done. Next step: fix the quoting.")
    compile_()
    second = Session(shop)
    second.start()
    second.prompt("continue")
    second.edit("export.py")

    told = briefing(shop)
    assert "test_quotes" in told
    assert "fix the quoting" in told

    second.stop("The exporter streams now.")
    told = briefing(shop)
    assert "test_quotes" in told  # nobody has run it since
    assert "fix the quoting" not in told

    second.shell("pytest", "5 passed")
    assert "test_quotes" not in briefing(shop)


def test_a_formatters_change_is_the_sessions_own_even_if_compiled_after_its_end(shop):
    session = Session(shop)
    session.prompt("add a section on installing to the readme")
    session.edit("README.md")
    (shop / "README.md").write_text("formatted\n")
    commit_all(shop)
    session.stop()
    session.end()

    assert "README.md." not in briefing(shop)


def test_a_hand_edit_is_told_once_and_labelled(shop):
    session = Session(shop).work("port the exporter", reply="It streams 500 rows.", end=False)
    page = session.handoff
    page.write_text(page.read_text().replace("It streams 500 rows.\n", "It streams 5 rows.\n"))
    session.work("now add refunds to the export")

    told = briefing(shop)

    assert told.count("# Port the exporter") == 1
    assert "It streams 5 rows." in told.partition("earlier version")[2]


def test_a_small_fix_in_the_same_file_does_not_supersede_unfinished_work(shop):
    Session(shop).work("port the YAML importer in importer.py to the new parser", "importer.py")
    compile_()
    other = Session(shop)
    other.start()
    other.work("fix the typo in the docstring of importer.py", "importer.py")

    assert "Port the YAML importer" in briefing(shop).partition("Other open handoffs")[2]


def test_after_continue_the_latest_file_still_has_the_goal_and_the_work_its_title(shop, home):
    Session(shop).work("port the exporter to streaming. Never change the column order.")
    for part in "AB":
        compile_()
        session = Session(shop)
        session.start()
        session.work("continue", reply=f"Converted part {part}.")
    compile_()

    (latest,) = home.wiki.glob("projects/*/handoffs/latest.md")
    assert "Converted part B" in latest.read_text()
    assert "Never change the column order" in latest.read_text()
    Session(shop).work("add a dark theme")
    assert "Port the exporter" in briefing(shop).partition("Other open handoffs")[2]


@pytest.mark.parametrize(
    ("prompt", "is_added"),
    [
        ("back to the rounding bug", True),
        ("pick up the rounding work, and run the linter afterwards", True),
        ("the rounding is still off by a cent", True),
        ("give the buttons rounded corners and more rounding on hover", False),
    ],
)
def test_one_word_of_a_title_is_enough_for_someone_who_returns(shop, prompt, is_added):
    Session(shop).work("fix the VAT rounding on credit notes")
    Session(shop).work("add a dark theme")
    compile_()
    session = Session(shop)
    session.start()

    assert ("VAT rounding" in session.prompt(prompt)) == is_added
