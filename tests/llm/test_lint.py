import pytest

from tests.llm.service import failure, message
from tests.support.sessions import ask, files_below, invoke, refusal, run

POSTGRES, SQLITE = "Orders are stored in Postgres.", "Orders are stored in SQLite only."


@pytest.fixture(autouse=True)
def wiki(shop, monkeypatch):
    monkeypatch.chdir(shop)
    write("decisions/database.md", f"# Database\n\n{POSTGRES}")
    write("notes/storage.md", f"# Storage\n\n{SQLITE}")
    write("notes/theme.md", "# Theme\n\nDark colours by default.")


def write(path, body):
    run("write-page", "--path", path, "--body", body)


def clash(*quotes):
    found = [{"first": one, "second": other, "reason": "Two databases."} for one, other in quotes]
    return message({"contradictions": found})


def test_both_pages_are_quoted_and_invented_quotes_are_dropped(model):
    model.answer = clash((POSTGRES, SQLITE), (POSTGRES, "Orders are kept in a spreadsheet."))
    assert ask("lint") == [
        {
            "first": {"path": "decisions/database.md", "quote": POSTGRES},
            "second": {"path": "notes/storage.md", "quote": SQLITE},
            "reason": "Two databases.",
        }
    ]
    assert f"notes/storage.md: “{SQLITE}”" in run("lint")
    assert len(model.requests) == 1
    write("notes/storage.md", f"# Storage\n\n{POSTGRES}")
    assert "0 contradictions in 1 pair" in run("lint")
    assert len(model.requests) == 2


def test_pairs_grow_with_the_pages_not_with_their_square(model):
    for number in range(20):
        write(f"notes/orders-{number}.md", f"# Orders {number}\n\nOrders are stored for {number}.")
    model.answer = clash()
    run("lint", "--limit", 5)
    assert len(model.requests) == 5
    assert 11 <= 5 + run("lint", "--dry-run", "--limit", 1000).count("==> ") <= 3 * 22


def test_without_a_model_only_a_dry_run_works(service):
    assert "The LLM is off" in refusal("lint")
    assert SQLITE in run("lint", "--dry-run")
    assert not service.requests


def test_a_failure_is_not_taken_for_a_clean_result(model):
    model.answer = failure(500)
    assert "answered 500" in refusal("lint")


def test_a_purge_takes_the_quotes(model, home):
    model.answer = clash((POSTGRES, SQLITE))
    run("lint")
    run("purge", "--path", "notes/storage.md", "--confirm")
    assert not [
        path for path, content in files_below(home.root).items() if b"SQLite only" in content
    ]


def test_a_dry_run_does_not_pass_text_off_as_json():
    result = invoke("lint", "--dry-run", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
