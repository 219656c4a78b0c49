"""Seeding a project from its repository."""

import re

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


def seeded(folder, files):
    """The title of each page that a record gave."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    run("bootstrap", folder=folder)
    found = ask("search", "source", "--limit", "100", folder=folder)
    return {it["path"]: it["title"] for it in found if "Source: `" in page(it["path"], folder)}


def test_each_record_has_its_own_page_with_a_name_of_whole_words(shop):
    name, text = "0002-choose-the-database-for-this-service", "# 2. Choose\n\nWe use Redis."
    files = [f"services/{it}/docs/adr/{name}.md" for it in ("billing", "shipping")]
    files += [f"adr/{'wordy-' * 30}{it}.md" for it in "ab"]

    titles = seeded(shop, dict.fromkeys(files, text) | {"adr/history.md": "Status: draft"})

    assert len(titles) == 5
    assert titles[f"decisions/services-billing-{name}.md"] == "2. Choose (services/billing)"
    long = [path for path in titles if re.fullmatch(r"decisions/(wordy-){16}\w{6}\.md", path)]
    assert len(long) == 2
    assert "History by period" in page("notes/history", shop)


def test_a_record_that_does_not_hold_says_so_and_ranks_below_its_successor(shop):
    record = "# {}\n\n## Status\n\n{}\n\n## Decision\n\n{}\n".format
    titles = seeded(
        shop,
        {
            "adr/1-a.md": record(
                "1. Use Postgres", "Superseded by [2](2-b.md)", "Postgres is the database."
            ),
            "adr/2-b.md": record("2. Use SQLite", "Accepted\n\nSupersedes 1", "One SQLite file."),
            "adr/3-c.md": record("3. Use Mongo", "Rejected", "No."),
            "adr/4-d.md": record("4. Back up", "Proposed in May\n\nAccepted in June", "Nightly."),
        },
    )

    assert titles == {
        "notes/1-a.md": "1. Use Postgres (superseded)",
        "decisions/2-b.md": "2. Use SQLite",
        "notes/3-c.md": "3. Use Mongo (rejected)",
        "decisions/4-d.md": "4. Back up",
    }
    assert page("decisions/2-b", shop).startswith("# 2. Use SQLite\n")
    best = ask("search", "what did we decide about the database", folder=shop)[0]
    assert (best["title"], "no longer holds" in best["snippet"]) == ("2. Use SQLite", True)


@pytest.mark.parametrize(
    "text", ["# Queue\n\nUse NATS.", "## Context\n\nSlow.\n\n## Resolution\n\n- Use NATS."]
)
def test_a_record_without_the_usual_headings_keeps_its_text(shop, text):
    assert seeded(shop, {"adr/Queue.md": text}) == {"decisions/queue.md": "Queue"}
    assert "Use NATS." in page("decisions/queue", shop)


def test_fixtures_and_vendored_code_give_no_records_or_rules(shop):
    folders = ["tests/release/wiki", "pkg/testdata", "vendor/lib", "web/node_modules/x"]
    names = ["decisions/a.md", "AGENTS.md"]
    files = {f"{folder}/{name}": "Never use NATS." for folder in folders for name in names}

    assert seeded(shop, files) == {}
    assert ask("search", "NATS", folder=shop) == []


def test_all_that_agents_are_told_is_kept_and_rules_come_before_descriptions(shop):
    rules = ["Run `pnpm test` before committing.", "Indent with tabs.", "Small commits."]
    filler = [f"Folder {number} holds code." for number in range(80)]
    seeded(shop, {"AGENTS.md": "\n- ".join(["# Agents\n", *rules, *filler, "Never push."])})

    kept = page("notes/conventions", shop)
    assert [rule for rule in [*rules, "Never push."] if rule not in kept] == []


def test_a_rerun_after_a_remote_is_added_doubles_no_page(mature, home):
    run("bootstrap", folder=mature)
    git(mature, "remote", "add", "origin", "https://example.com/x/shop")

    assert "Wrote" not in run("bootstrap", folder=mature)
    assert len(list(home.wiki.glob("projects/*/status.md"))) == 1
