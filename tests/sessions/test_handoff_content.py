"""What a handoff says, section by section."""

import json

import pytest

from memwiki.text.sections import spans
from memwiki.wiki.pages import parse_page
from tests.support.recordings import replay
from tests.support.sessions import Session, compile_, pages


def sections_of(page):
    text = parse_page(page).prose
    return {span.title: text[span.content : span.end] for span in spans(text) if span.level == 2}


@pytest.fixture
def session(shop):
    return Session(shop)


@pytest.fixture
def handoff(session):
    return lambda: sections_of(session.handoff.read_text())


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_recorded_bug_fix_gives_every_kind_of_fact(agent, tmp_path):
    replay(agent, "bugfix", tmp_path / "dev")
    compile_()

    (text,) = pages("handoffs")
    handoff = sections_of(text)
    expected = {
        "Goal": "one cent too low",
        "Constraints": "do not change the signature of apply_discount",
        "Where things stand": "Fixed the one-cent error",
        "Next steps": "Apply the same rounding to refunds",
        "Open questions": "fractional percentages",
        "Decisions": "instead of Decimal",
        "Dead ends": "904.5 becomes 904",  # said between tool calls, so only in the transcript
        "Checks": "`python3 -m unittest` passed",
        "Files": "`shop/pricing.py`",
        "Commits": "Fix discount rounding",
    }
    assert {title: fact for title, fact in expected.items() if fact in handoff[title]} == expected
    assert text.count("one cent too low") == 1
    assert "failed" in pages("sessions")[0]


@pytest.mark.parametrize(
    ("agent", "scenario", "title", "fact"),
    [
        ("claude-code", "compact_auto", "Checks", "test_half_cent_rounds_up"),
        ("codex", "compact_auto", "Next steps", "integer half-up arithmetic"),
        ("claude-code", "tui_plan", "Decisions", "How should half cents round? Half up"),
        ("claude-code", "tui_plan", "Next steps", "Reproduce the failing pricing tests"),
        ("claude-code", "tui_plan", "Where things stand", "API Error: 400"),
        ("claude-code", "subagent", "Earlier in the session", "called by order_total"),
        ("codex", "subagent", "Earlier in the session", "called by order_total"),
    ],
)
def test_recorded_summaries_plans_and_subagents_are_used(agent, scenario, title, fact, tmp_path):
    replay(agent, scenario, tmp_path / "dev")
    compile_()

    (text,) = pages("handoffs")
    assert fact in sections_of(text)[title]
    assert not any(noise in text for noise in ("<summary>", "Another language model"))


def test_neither_an_ok_nor_a_notification_becomes_the_task(session, handoff):
    session.prompt("make the date parser accept week numbers")
    session.edit("dates.py")
    session.shell("pytest", "FAILED test_dates.py::test_week_53\n1 failed", exit=1)
    session.stop("Regex approach dropped, week 53 still fails")
    session.prompt("<task-notification>The build has finished</task-notification>")
    session.prompt("ok")

    found = handoff()

    assert "accept week numbers" in found["Goal"]
    assert "dates.py" in found["Files"]
    assert "test_week_53" in found["Checks"]
    assert "Regex approach dropped, week 53 still fails" in found["Dead ends"]
    assert not found.keys() & {"Current request", "Next steps"}
    assert "build has finished" not in session.page.read_text()


def test_the_task_behind_yes_and_commit_is_found(session, handoff):
    session.work("fix the login redirect", reply="Fixed. Shall I also cache the session lookups?")
    session.work("yes", reply="Session lookups are now cached for a minute.")
    session.prompt("commit")
    session.shell("git commit -am 'Cache lookups'", "[main 1a2b3c4] Cache lookups")
    session.stop("Committed.")

    found = handoff()

    assert "Agreed to: Shall I also cache the session lookups?" in found["Current request"]
    assert "cached for a minute" in found["Where things stand"]
    assert "`1a2b3c4` Cache lookups" in found["Commits"]
    assert "Open questions" not in found


def test_german_is_understood(session, handoff):
    session.work(
        "Behebe den Rundungsfehler im Export. Die Spaltenfolge darf sich nicht ändern.",
        reply="Der Export rundet jetzt kaufmännisch. Mit round() hat es nicht funktioniert. "
        "Ich habe mich für Decimal entschieden. Als Nächstes müssen die Gutschriften folgen.",
    )

    found = handoff()

    assert "Spaltenfolge" in found["Constraints"]
    assert "round()" in found["Dead ends"]
    assert "Decimal" in found["Decisions"]
    assert "Gutschriften" in found["Next steps"]


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("导出订单时内存不足。请改成流式输出。", "导出已改为流式输出。测试全部通过。"),
        ("Исправь округление в экспорте заказов.", "Округление исправлено."),
    ],
)
def test_other_languages_get_the_structural_parts(session, handoff, prompt, reply):
    session.work(prompt, "export.py", reply)

    found = handoff()

    assert prompt[:9] in found["Goal"]
    assert reply[:9] in found["Where things stand"]
    assert "export.py" in found["Files"]


def test_a_pasted_log_gives_only_its_error_and_no_constraint(session, handoff):
    log = "12:01:07 warning: you must never run as root\n12:01:09 fatal: bad object HEAD\n  at 0x1f"
    session.work(f"the deploy job is broken again:\n\n{log}\n\ncan you fix it without a rebuild?")

    found = handoff()

    assert "without a rebuild" in found["Goal"]
    assert "fatal: bad object HEAD" in found["Goal"]
    assert "as root" not in "".join(found.values())
    assert "as root" in session.page.read_text()


def test_an_early_constraint_and_dead_end_outlast_a_long_session(session, handoff):
    session.work("build the report page", reply="I tried server rendering, but it was too slow.")
    session.work("Thanks. Never call the billing API from the browser.")
    for number in range(80):
        reply = f"Widget {number} now shows series {number * 7} from `table_{number}`. " * 3
        session.work(f"add widget number {number} for region {number * 3}", f"w{number}.py", reply)

    found = handoff()

    assert 5000 < session.handoff.stat().st_size <= 6000
    assert "Never call the billing API" in found["Constraints"]
    assert "server rendering" in found["Dead ends"]
    assert "widget number 79" in found["Current request"]
    assert " more" in found["Files"]


@pytest.mark.parametrize(
    "row",
    [
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "use pnpm here"}},
        "The user doesn't want to proceed. To tell you how, the user said:\nuse pnpm here",
        "no, please use pnpm here",
    ],
)
def test_words_that_no_prompt_hook_sees_are_quoted(shop, tmp_path, row):
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "npm install"}}
    result = {"type": "tool_result", "tool_use_id": "t1", "is_error": True, "content": row}
    rows = [
        {"type": "user", "message": {"content": "set up the dev server"}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "On it."}, call]}},
        row if isinstance(row, dict) else {"type": "user", "message": {"content": [result]}},
    ]
    (transcript := tmp_path / "t.jsonl").write_text("".join(json.dumps(it) + "\n" for it in rows))
    session = Session(shop, transcript_path=str(transcript)).work("set up the dev server")

    assert "use pnpm here" in sections_of(session.handoff.read_text())["Constraints"]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([("go test ./... | tail", "--- FAIL: TestSync (0.1s)\nFAIL", 0)], "failed: `TestSync`"),
        ([("npm test | tail -1", "see above", 0)], "`npm test` gave no clear result"),
        ([("pytest && git push", "4 passed\nrejected", 1)], "`pytest` passed: 4 passed"),
        (
            [("go test ./... | tail", "./a.go:4:2: no foo\nFAIL a\nok  b 1s", 0)],
            "failed: `./a.go:4:2",
        ),
        ([("go vet ./... | head", "# a\n./a.go:9:2: wrong type", 0)], "failed: `./a.go:9:2"),
        ([("ruff check | tail", "a.py:1:8: F401 os\nFound 1 error.", 0)], "1 error; `a.py:1:8"),
        ([("ruff format --check | tail", "Would reformat: a.py", 0)], "failed: `Would reformat"),
        ([("mvn test | tail", "[ERROR] Tests run: 5, Failures: 1", 0)], "`mvn test` failed"),
        ([("python -m pytest | tail", "python: No module named pytest", 0)], "failed: `python: No"),
        ([("pytest | head -1", "..F..  [ 40%]", 0)], "`pytest` failed"),
        (
            [("cargo test | tail", "t panicked at a.rs\nerror: test failed, rerun", 0)],
            "`t panicked",
        ),
        ([("mypy .", "", 1)], "`mypy .` failed"),
        ([("pytest -k week", "1 failed", 1), ("pytest -q", "9 passed", 0)], "passed: 9 passed"),
        ([("cargo test", "test result: ok. 3 passed; 0 failed", 0)], "passed: 3 passed"),
    ],
)
def test_a_checks_last_state_is_read_from_its_output(session, handoff, runs, expected):
    session.prompt("fix the sync job")
    for run in runs:
        session.shell(*run)

    (line,) = handoff()["Checks"].strip().splitlines()

    assert expected in line


def test_a_narrow_pass_does_not_hide_a_broad_failure_and_edits_outdate_both(session, handoff):
    session.prompt("fix the sync job")
    session.shell("pytest", "FAILED t.py::test_a\nFAILED t.py::test_b\n2 failed", exit=1)
    session.shell("pytest -k test_a", "1 passed")
    session.edit("sync.py")

    checks = handoff()["Checks"]

    assert "`pytest` failed, before later edits" in checks
    assert "`pytest -k test_a` passed, before later edits" in checks


@pytest.mark.parametrize(
    ("failing", "passing", "lines"),
    [
        ("cd web && npm test", "cd api && npm test", 2),
        ("go test ./store", "go test .", 2),
        ("cargo test --all-features", "cargo test", 2),
        ("pytest --maxfail=1 --no-header", "pytest", 1),
        ("go test ./store -short", "go test ./...", 1),
        ("go test ./store -run TestSave", "go test -race ./...", 1),
        ("pytest tests/test_cache.py::test_evict", "pytest tests/", 1),
    ],
)
def test_only_a_run_that_includes_a_failed_one_answers_for_it(
    session, handoff, failing, passing, lines
):
    session.prompt("fix the sync job")
    session.shell(failing, "1 failed", exit=1)
    session.shell(passing, "ERROR root: an expected log line\n3 passed")

    checks = handoff()["Checks"].strip().splitlines()

    assert f"`{passing}` passed" in checks[0]
    assert len(checks) == lines


def test_a_specification_keeps_its_short_constraints_and_exclusions(session, handoff):
    story = "Orders arrive from three shops, and each of them sends another kind of file. " * 12
    limits = "## Constraints\n\n- No Redis\n- Keep Python 3.9\n\n**Out of scope**\n- The dashboard"
    session.work(
        f"# Rate limiter\n\n## Goal\n\nBuild a rate limiter. {story}\n\n{limits}\n\n## Notes\nAsk."
    )

    found = handoff()

    assert found["Constraints"].strip().splitlines() == [
        "- “No Redis”",
        "- “Keep Python 3.9”",
        "- “Out of scope: The dashboard”",
    ]
    assert "Build a rate limiter" in found["Goal"]


@pytest.mark.parametrize(
    ("hello", "goodbye"),
    [
        ("Good morning! Hope you are doing well today", "gotta run to lunch, talk later"),
        ("Hallo!", "Danke, Feierabend für heute"),
        ("hi", "not now"),
        ("hi", "ok thanks, I'll pick this up tomorrow"),
        ("Hallo!", "Danke, das reicht für heute."),
        ("hi", "muchas gracias, hasta mañana"),
        ("hi", "ありがとうございます"),
    ],
)
def test_small_talk_is_neither_task_nor_state(session, handoff, hello, goodbye):
    session.prompt(hello)
    session.stop("Hello to you too.")
    session.work("fix the login redirect", reply="The redirect is fixed. Should logout follow?")
    session.prompt(goodbye)
    session.stop("Enjoy your break.")

    found = handoff()

    assert list(found)[:4] == ["Goal", "Where things stand", "Open questions", "Files"]
    assert "login redirect" in found["Goal"]
    assert not any(words in "".join(found.values()) for words in ("Enjoy", "Agreed"))


@pytest.mark.parametrize(
    ("prompt", "reads", "is_minor"),
    [
        ("Why does login return 500 in production?", 40, False),
        ("Bump lodash and regenerate the lockfile", 1, False),
        ("How do I build this project?", 1, True),
        ("run the tests", 1, True),
        ("Check whether the build is green", 1, True),
        ("show me the last change", 1, True),
        ("make a list of the files here", 1, True),
    ],
)
def test_a_look_up_is_told_from_work_that_edits_nothing(session, prompt, reads, is_minor):
    session.prompt(prompt)
    for _ in range(reads):
        session.shell("pytest", "5 passed")
    session.stop("Here is what there is to know.")

    assert parse_page(session.handoff.read_text()).flag("minor") == is_minor


def test_a_lifted_rule_is_followed_by_what_lifted_it(session, handoff):
    session.work("Add rate limiting to the login. Do not add new dependencies.")
    session.prompt("Forget the rule about dependencies, you can add packages now.")
    session.stop("Understood.")
    session.work("Switch the limiter to a package.")

    first, second = handoff()["Constraints"].strip().splitlines()

    assert "Do not add new dependencies" in first
    assert "you can add packages now" in second


def test_a_pasted_traceback_names_the_task_and_a_rebuke_gives_its_correction(session, handoff):
    trace = 'Traceback (most recent call last):\n  File "a.py", line 3\nValueError: no price given'
    session.work(f"Here is the error:\n\n{trace}\n\nIt never happened before. Can you fix it?")
    session.work("no, stop! not in the loader, do it in the config")

    found = handoff()

    assert "# ValueError: no price given" in session.handoff.read_text()
    assert "ValueError: no price given" in found["Goal"]
    assert found["Constraints"].strip() == "- “not in the loader, do it in the config”"


@pytest.mark.parametrize(
    ("offer", "answer", "agreed"),
    [
        ("The Retry-After header is missing. Want me to do that?", "yes", "Retry-After"),
        ("Der Retry-After-Header fehlt. Soll ich das gleich machen?", "ja", "Retry-After"),
        ("Two ways:\n\n1. A fixed window\n2. A token bucket\n\nWhich?", "2", ": A token bucket"),
        ("**Option A:** Poll\n\n**Option B:** Use a hook\n\nWhich?", "option b", ": Use a hook"),
    ],
)
def test_what_was_agreed_to_can_be_understood_alone(session, handoff, offer, answer, agreed):
    session.work(
        "limit the login attempts", reply=f"Attempts are now counted in `limit.py`.\n\n{offer}"
    )
    session.work(answer)

    assert agreed in handoff()["Current request"]


def test_what_the_user_had_reverted_is_history(session, handoff):
    reply = "Fixed the clash in `ids.py`. The test now uses a letter instead of a digit."
    session.work("fix the clash of ids in the test", "ids.py", reply)
    session.prompt("can you revert this change?")
    session.shell("git restore ids.py")
    session.stop("The file `ids.py` is as it was.")

    found = handoff()

    assert "Fixed the clash" in found["Earlier in the session"]
    assert "Fixed" not in found["Where things stand"]
    assert not found.keys() & {"Decisions", "Constraints"}


def test_a_step_that_was_taken_is_not_open(session, handoff):
    session.work(
        "fix the login redirect", reply="The redirect is fixed in `login.py`.\n\nReady to push."
    )
    assert "Ready to push" in handoff()["Next steps"]

    session.prompt("push")
    session.shell("git push")
    session.stop("Pushed.")

    assert "Next steps" not in handoff()


def test_a_reviews_findings_are_no_prohibitions(session, handoff):
    session.work("Review notes: two threads share the cache. No lock protects it. Please fix this.")

    assert "Constraints" not in handoff()


def test_a_request_that_its_list_completes_stays_whole(session, handoff):
    session.work("Change the exporter so that:\n\n- it streams its rows\n- it only writes UTF-8")

    assert "so that: it streams its rows; it only writes UTF-8" in handoff()["Goal"]


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        ("**🚀 Faster loads**: the menu is cached now.", "- Faster loads: the menu is cached now."),
        ('The "Saved!" toast is gone from ui.py.', '- The "Saved!" toast is gone from ui.py.'),
        ("1. **Root cause**\nThe `menu` was built twice.", "- The `menu` was built twice."),
    ],
)
def test_decoration_and_quotations_do_not_break_a_sentence(session, handoff, reply, state):
    session.work("speed up the menu", reply=reply)

    assert handoff()["Where things stand"].strip() == state


def test_the_reply_to_a_notification_is_not_the_state(session, handoff):
    session.work(
        "format prices by locale", reply="Prices follow the locale, but CHF fails.", end=False
    )
    session.prompt("<task-notification>The build has finished</task-notification>")
    session.stop("The background command finished.")

    assert "background" not in handoff()["Where things stand"]
