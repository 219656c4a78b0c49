"""Which handoff a session gets, and what becomes of it."""

import time
from unittest import mock

import pytest

from memwiki_hooks.spool import session_key
from tests.support.sessions import Session, ask, commit_all, compile_, git, pages, refusal, run


def states(folder):
    return {row["title"]: row["state"] for row in ask("handoff", "list", "--all", folder=folder)}


def full_part(briefing):
    return briefing.partition("Other open handoffs")[0]


def test_idle_and_trivial_sessions_neither_use_up_nor_displace_a_handoff(shop):
    Session(shop).work("port the CSV exporter")
    idle = Session(shop)
    assert "port the CSV exporter" in idle.start()
    idle.end()
    lister = Session(shop)
    lister.start()
    lister.prompt("list the files here")
    lister.shell("ls", "shop.py")
    lister.stop("There is one file, shop.py.")
    lister.end()

    briefing = Session(shop).start()

    assert "port the CSV exporter" in briefing
    assert "list the files" not in briefing.lower()
    assert len(pages("sessions")) == len(pages("handoffs")) == 2


def test_of_parallel_sessions_one_comes_in_full_and_the_other_can_be_opened(shop):
    rounding, theme = Session(shop), Session(shop)
    rounding.work("fix the invoice rounding", "invoice.py", end=False)
    theme.work("add a dark theme", "theme.css")
    rounding.end()

    briefing = Session(shop).start()

    assert "theme.css" in briefing
    assert "invoice.py" not in briefing
    listed = briefing.partition("`memwiki handoff show ID`):\n- ")[2]
    assert "Fix the invoice rounding" in listed
    assert "invoice.py" in run("handoff", "show", listed[:8], folder=shop)


def test_a_session_is_never_handed_its_own_handoff_except_after_compaction(shop):
    session = Session(shop)
    session.start()
    session.work("speed up the import job", end=False)
    own = ("--agent", "claude-code", "--session", session.name)
    run("handoff", "write", "--body", "Batch the inserts of the import job.", *own, folder=shop)
    Session(shop).work("rename the billing module")

    repeated = [session.start(), session.start("resume")]
    compacted = session.start("compact")

    assert not any("import job" in briefing for briefing in repeated)
    assert "speed up the import job" in compacted
    assert "billing" not in compacted
    assert states(shop)["Batch the inserts of the import job"] == "pending"


def test_on_resume_only_what_is_new_is_told(shop):
    Session(shop).work("port the CSV exporter")
    run("write-page", "--path", "rules/money", "--body", "Money is whole cents.", folder=shop)
    session = Session(shop)
    assert "whole cents" in session.start()
    session.work("add a dark theme", "theme.css")
    assert session.start("resume") == ""

    other = Session(shop, "codex")
    other.prompt("rename the billing module")
    other.tool("apply_patch", "", command="*** Update File: billing.py")
    other.stop()
    news = session.start("resume")

    assert "rename the billing module" in news
    assert not any(old in news for old in ("CSV", "whole cents", "dark theme"))


def test_subagents_are_folded_into_their_parent(shop):
    Session(shop).work("port the CSV exporter")
    parent = Session(shop)
    parent.prompt("split the parser into modules")
    children = [Session(shop, name=parent.name, agent_id=f"child-{n}") for n in (1, 2)]
    children += [Session(shop, parent_session_id=parent.name) for _ in range(2)]
    for number, child in enumerate(children):
        assert child.start() == ""
        child.work("do your part of it", f"part{number}.py", f"Part {number} is written.")
    parent.stop("The parser is now four modules.")

    handoff = parent.handoff.read_text()

    assert len(pages("sessions")) == len(pages("handoffs")) == 2
    assert all(f"part{number}.py" in handoff for number in range(4))
    assert "do your part" not in handoff
    assert "ended" not in handoff


def test_work_without_an_end_is_offered_at_once_as_possibly_running(shop):
    Session(shop).work("port the CSV exporter", end=False)
    assert "may still be running" in Session(shop, "codex").start()

    assert "Port the CSV exporter" in run("finalize-session", folder=shop)

    briefing = Session(shop, "codex").start()
    assert "port the CSV exporter" in briefing
    assert "may still be running" not in briefing
    assert "no open session" in run("finalize-session", folder=shop)
    assert "No session 'nope'" in refusal("finalize-session", "nope", folder=shop)


def test_a_handoff_written_by_mistake_harms_nothing_and_can_be_cancelled(shop):
    Session(shop).work("port the CSV exporter")

    reply = run("handoff", "write", "--body", "status check", folder=shop)

    assert "port the CSV exporter" in full_part(Session(shop).start())
    cancel = reply.partition("To cancel it: `memwiki ")[2].rstrip("`.\n")
    run(*cancel.split(), folder=shop)
    assert states(shop) == {"Port the CSV exporter": "delivered", "status check": "closed"}


def test_a_written_handoff_outranks_the_compiled_one_and_ages_like_any_other(shop, monkeypatch):
    session = Session(shop)
    session.prompt("port the CSV exporter. Never change the column order.")
    session.edit("export.py")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session.name)
    run(
        "handoff", "write", "--body", "-", stdin="# Exporter\n\nQuoting is left to do.", folder=shop
    )
    session.stop("I wrote the handoff.")

    briefing = Session(shop).start()
    assert briefing.index("Quoting is left") < briefing.index("Never change the column order")
    assert "Other open handoffs" not in briefing

    Session(shop).work("add a dark theme")
    assert "Quoting" not in full_part(Session(shop).start())


def test_an_oversized_or_empty_handoff_is_refused(shop):
    assert "6,000 bytes" in refusal("handoff", "write", "--body", "word " * 1500, folder=shop)
    assert "empty" in refusal("handoff", "write", "--body", " ", folder=shop)
    assert "no handoff 'abc'" in refusal("handoff", "show", "abc", folder=shop)


def test_the_same_branch_wins_and_others_carry_their_branch(shop):
    Session(shop).work("port the CSV exporter")
    git(shop, "switch", "--create", "try-grpc")
    Session(shop).work("switch the API to gRPC", reply="Start it with `make grpc-dev`.")
    git(shop, "switch", "main")

    briefing = Session(shop).start()

    assert "port the CSV exporter" in briefing
    assert "make grpc-dev" not in briefing
    assert "Switch the API to gRPC (claude-code, try-grpc," in briefing


def test_a_branchs_handoff_stops_winning_once_it_is_weeks_behind(shop):
    with mock.patch("time.time", return_value=time.time() - 40 * 86400):
        Session(shop).work("port the CSV exporter")
    git(shop, "switch", "--create", "try-grpc")
    Session(shop).work("switch the API to gRPC")
    git(shop, "switch", "main")

    assert "It was on branch try-grpc; you are on main." in Session(shop).start()


def test_the_same_worktree_wins(shop, tmp_path):
    git(shop, "switch", "--detach")
    git(shop, "worktree", "add", "--detach", tmp_path / "other")
    Session(shop).work("port the CSV exporter")
    Session(tmp_path / "other").work("add a dark theme")

    assert "CSV" in full_part(Session(shop).start())
    assert "CSV" not in full_part(Session(tmp_path / "other").start())


def test_newer_work_from_another_machine_wins_even_if_that_has_the_same_name(shop, tmp_path, home):
    git(tmp_path, "clone", shop, "theirs")
    Session(shop).work("port the CSV exporter")
    theirs = Session(tmp_path / "theirs").work("add a dark theme")
    compile_()
    assert "CSV" in full_part(run("briefing", folder=shop))

    (home.ledger / f"{session_key(theirs.agent, theirs.name)}.jsonl").unlink()  # as if synced

    assert "dark theme" in full_part(run("briefing", folder=shop))


def test_the_first_prompt_adds_the_handoff_that_it_is_about_once(shop):
    Session(shop).work("fix the invoice rounding", "invoice.py")
    Session(shop).work("add a dark theme", "theme.css")
    session = Session(shop)
    session.start()

    assert "invoice.py" in session.prompt("carry on with the rounding")
    assert session.prompt("carry on with the rounding") == ""


@pytest.mark.parametrize(
    "prompt",
    ["carry on with the dark theme", "continue", "write a script that mails each invoice weekly"],
)
def test_other_first_prompts_add_nothing(shop, prompt):
    Session(shop).work("fix the invoice rounding", "invoice.py")
    Session(shop).work("add a dark theme", "theme.css")
    session = Session(shop)
    session.start()

    assert session.prompt(prompt) == ""


def test_carrying_on_supersedes_a_handoff_and_inherits_its_goal_and_constraints(shop):
    Session(shop).work("port the CSV exporter. Never change the column order.", "export.py")
    for reply in ("Quoting now works.", "Dates now work."):
        heir = Session(shop, "codex")
        heir.start()
        heir.prompt("carry on")
        heir.tool("apply_patch", "", command="*** Update File: export.py")
        heir.stop(reply)

    briefing = Session(shop).start()

    assert all(fact in briefing for fact in ("Dates now work", "port the CSV", "column order"))
    assert "Other open handoffs" not in briefing
    assert list(states(shop).values()) == ["delivered", "superseded", "superseded"]


def test_other_work_after_a_briefing_supersedes_nothing(shop):
    Session(shop).work("port the CSV exporter", "export.py")
    other = Session(shop, "codex")
    other.start()
    other.work("add a dark theme", "theme.css")

    (delivered,) = [row for row in ask("handoff", "list", folder=shop) if "CSV" in row["title"]]

    assert delivered["state"] == "delivered"
    assert [delivery["agent"] for delivery in delivered["deliveries"]] == ["codex"]
    assert "delivered to codex on" in run("handoff", "list", folder=shop)


def test_a_closed_handoff_returns_only_if_its_session_goes_on(shop):
    session = Session(shop).work("port the CSV exporter")
    run("handoff", "close", folder=shop)
    assert Session(shop).start() == ""
    assert ask("handoff", folder=shop) is None

    session.work("also port the JSON exporter")

    assert "JSON exporter" in run("handoff", folder=shop)


def test_the_briefing_says_how_the_code_has_moved(shop):
    session = Session(shop)
    session.prompt("make the date parser accept week numbers")
    for path in ("dates.py", "parser.py", "same.py"):
        session.edit(path)
    commit_all(shop)
    session.stop()
    assert "since" not in Session(shop).start()

    (shop / "dates.py").unlink()
    for _ in range(3):
        commit_all(shop)
    (shop / "parser.py").write_text("edited, and not committed")
    briefing = Session(shop).start()

    assert "HEAD has moved on by 3 commits." in briefing
    assert "Changed since: parser.py." in briefing
    assert "Gone, or never here: dates.py." in briefing


def test_absent_commits_and_absent_edits_are_warned_of(shop, tmp_path):
    (shop / "dates.py").write_text("as committed")
    commit_all(shop)
    git(tmp_path, "clone", shop, clone := tmp_path / "clone")
    for folder, verb in ((shop, "add"), (clone, "set-url")):
        git(folder, "remote", verb, "origin", "https://example.org/team/shop")
    session = Session(shop).work("make the date parser accept week numbers", "dates.py")
    assert "uncommitted edits are absent here: dates.py" in Session(clone).start()

    commit_all(shop)
    session.work("now commit the parser change", "dates.py")
    compile_()

    assert f"its commit {git(shop, 'rev-parse', 'HEAD')[:7]} is absent" in Session(clone).start()


def test_a_formatter_run_within_the_turn_is_not_drift(shop):
    session = Session(shop)
    session.prompt("make the date parser accept week numbers")
    session.edit("dates.py")
    (shop / "dates.py").write_text("formatted")
    session.stop()

    assert "Changed since" not in Session(shop).start()


@pytest.mark.parametrize("prompt", ["Finish the dark theme toggle", "Resume upload is broken"])
def test_a_word_for_carrying_on_supersedes_nothing_if_the_work_is_another(shop, prompt):
    Session(shop).work("port the CSV exporter to streaming", "export.py")
    other = Session(shop)
    other.start()
    other.work(prompt, "other.py")

    assert "superseded" not in states(shop).values()


def test_a_written_handoff_is_inherited_along_a_long_chain_and_its_files_are_watched(shop):
    (shop / "export.py").write_text("as it was")
    run("handoff", "write", "--body", "Port export.py. Keep the column order.", folder=shop)
    (shop / "export.py").unlink()
    assert "Gone, or never here: export.py" in run("briefing", folder=shop)

    for _ in range(10):
        heir = Session(shop)
        assert "Keep the column order" in heir.start()
        heir.work("continue", "other.py")
        compile_()

    assert len(ask("handoff", "list", folder=shop)) == 1
