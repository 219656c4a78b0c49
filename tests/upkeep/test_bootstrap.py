"""Seeding a project from its repository."""

import pytest

from tests.support.sessions import Session, ask, commit_all, files_below, git, refusal, run

RECORD = """\
# 3. Use SQLite

## Status

{}

## Context

The shop runs on one machine.

## Decision

We keep all stock in one SQLite file.
"""


@pytest.fixture
def mature(shop):
    files = {
        "README.rst": "Shop\n====\n\n.. image:: badge.svg\n\nShop sells books\nover the counter.\n",
        "AGENTS.md": "# Notes\n\nThe code is in src.\n\n- Never edit generated files by hand.\n",
        "docs/deploy.md": "# Deploying\n\nWe deploy from the main branch with one command.\n",
        "docs/adr/0003-use-sqlite.md": RECORD.format("Accepted"),
        "docs/adr/0001-use-csv.md": RECORD.format("Superseded by 3").replace("SQLite", "CSV"),
        "poetry.lock": "",
    }
    for path, text in files.items():
        (shop / path).parent.mkdir(parents=True, exist_ok=True)
        (shop / path).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    for number, message in enumerate(
        [
            "Add the till",
            "Poll the printer\n\nWe poll instead of using USB events, which the driver loses.",
            'Revert "Cache prices"\n\nThis reverts commit abc.\n\nPrices went stale overnight.',
        ]
    ):
        for path in ("till.py", "poetry.lock"):
            (shop / path).write_text(str(number))
        commit_all(shop, message)
    git(shop, "tag", "v1.0")
    return shop


def page(path, folder):
    return run("read-page", "--path", path, folder=folder)


def test_every_source_is_used_and_named(mature):
    run("bootstrap", folder=mature / "docs")

    expected = {
        "notes/overview": ["Shop sells books over the counter.", "`docs/deploy.md`: Deploying"],
        "notes/history": ["4 commits", "Released v1.0"],
        "notes/hot-spots": ["`till.py`: 3 commits"],
        "notes/earlier-decisions": ["instead of using USB events", "Prices went stale overnight."],
        "notes/conventions": ["`AGENTS.md`", "Never edit generated files"],
        "decisions/0003-use-sqlite": ["one SQLite file", "`docs/adr/0003-use-sqlite.md`"],
        "notes/0001-use-csv": ["Superseded by 3"],
    }
    for path, facts in expected.items():
        assert [fact for fact in facts if fact in page(path, mature)] == facts
    assert "poetry.lock" not in page("notes/hot-spots", mature)
    assert "Shop sells books" in Session(mature).start()
    assert ask("search", "stock file", folder=mature)[0]["kind"] == "decision"
    assert ask("curator", folder=mature) == []


def test_a_dry_run_writes_nothing_and_a_rerun_keeps_what_people_wrote(mature, home):
    assert "Shop sells books" in run("bootstrap", "--dry-run", folder=mature)
    assert files_below(home.wiki) == {}

    run("write-page", "--path", "status.md", "--body", "My own status.", folder=mature)
    run("bootstrap", folder=mature)
    assert "Wrote" not in run("bootstrap", folder=mature)
    history = next(home.wiki.glob("projects/*/notes/history.md"))
    history.write_text(history.read_text() + "\nMy own remark.\n")
    commit_all(mature, "Add receipts")
    run("bootstrap", folder=mature)

    assert page("status.md", mature) == "My own status.\n"
    assert all(it in history.read_text() for it in ("My own remark.", "5 commits"))


def test_secrets_excluded_paths_and_links_out_stay_out(mature, home, tmp_path):
    token = "ghp_" + "Zq7x" * 9
    (mature / ".memwiki.toml").write_text('exclude = ["docs/deploy.md", "till.py"]')
    (outside := tmp_path / "outside.md").write_text(
        "# Private\n\nThis lies outside the repository."
    )
    (mature / "docs" / "linked.md").symlink_to(outside)
    (mature / "docs" / "keys.md").write_text(f"# Key {token}\n\nLog in with {token} every time.")
    commit_all(mature, f"Switch the login to {token}\n\nWe use {token} instead of a password.")

    run("bootstrap", folder=mature)

    stored = repr(files_below(home.wiki)).lower()
    assert not [it for it in ("zq7x", "deploying", "till.py", "outside") if it in stored]


def test_a_folder_with_nothing_to_learn_from_gets_a_clear_message(tmp_path):
    (folder := tmp_path / "plain").mkdir()
    assert "no commits, README or docs" in refusal("bootstrap", folder=folder)

    (folder / "README.md").write_text("# Plain\n\nA folder that is under no version control.")
    assert "notes/overview.md" in run("bootstrap", folder=folder)


def test_a_decision_that_was_overturned_since_stops_being_one(mature):
    run("bootstrap", folder=mature)
    (mature / "docs/adr/0003-use-sqlite.md").write_text(
        RECORD.format("Accepted\n\nSuperseded by 4")
    )

    run("bootstrap", folder=mature)

    assert ask("search", "stock", "--kind", "decision", folder=mature) == []
    assert "Superseded by 4" in page("notes/0003-use-sqlite", mature)
