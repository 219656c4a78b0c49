"""What the next agent learns when a session wrote its handoff, went on, or broke off."""

import time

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
