"""What a person wrote is stored as written, secrets aside."""

import pytest

from tests.support.sessions import Session, ask, run

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    "text",
    [
        r"Red is `\033[31m`, \x1b[31m or \u001b[0m.",
        "Soft\u00adhyphen, zero\u200bwidth, \u202bright to left\u202c and a\u200d joiner.",
        "A real \x1b[31m code.",
    ],
)
def test_a_page_keeps_its_text(shop, text):
    run("write-page", "--path", "notes/a.md", "--body", f"# Colours\n\n{text}", folder=shop)
    assert ask("read-page", "--path", "notes/a.md", folder=shop)["body"] == f"# Colours\n\n{text}"


def test_a_spelt_out_colour_code_is_shown_and_quoted(shop):
    run("write-page", "--path", "rules/a.md", "--body", r"Errors start with \033[31m.", folder=shop)
    Session(shop).work(r"Make the logger print \033[32m before each success")

    assert r"\033[31m" in run("read-page", "--path", "rules/a.md", folder=shop)
    assert all(code in Session(shop).start() for code in (r"\033[31m", r"\033[32m"))


@pytest.mark.parametrize("filler", [r"\033[0m", "\x1b[0m", "\u200b"])
def test_a_secret_that_is_split_by_one_is_still_masked(shop, filler):
    body = f"a{filler}b {TOKEN[:12]}{filler}{TOKEN[12:]} c{filler}d"
    run("write-page", "--path", "notes/a.md", "--body", body, folder=shop)
    stored = ask("read-page", "--path", "notes/a.md", folder=shop)["body"]
    assert stored == f"a{filler}b [REDACTED] c{filler}d"
