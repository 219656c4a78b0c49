"""The last result of each test, lint and build run."""

import pytest


def check_lines(sections):
    """A failed check is open work, and the others stand under their own heading."""
    text = sections.get("Checks", "") + sections.get("Open", "")
    return [line for line in text.splitlines() if line.startswith("- ")]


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
        ([("pytest", "error: cannot reach the mock\n", 0)], "`pytest` passed"),
        ([("mypy .", "", 1)], "`mypy .` failed"),
        ([("pytest -k week", "1 failed", 1), ("pytest -q", "9 passed", 0)], "passed: 9 passed"),
        ([("cargo test", "test result: ok. 3 passed; 0 failed", 0)], "passed: 3 passed"),
    ],
)
def test_a_checks_last_state_is_read_from_its_output(session, handoff, runs, expected):
    session.prompt("fix the sync job")
    for run in runs:
        session.shell(*run)

    (line,) = check_lines(handoff())

    assert expected in line


def test_a_narrow_pass_does_not_hide_a_broad_failure_and_edits_outdate_both(session, handoff):
    session.prompt("fix the sync job")
    session.shell("pytest", "FAILED t.py::test_a\nFAILED t.py::test_b\n2 failed", exit=1)
    session.shell("pytest -k test_a", "1 passed")
    session.edit("sync.py")

    checks = "\n".join(check_lines(handoff()))

    assert "`pytest` failed, before later edits" in checks
    assert "`pytest -k test_a` passed, before later edits" in checks


@pytest.mark.parametrize(
    ("failing", "passing", "lines"),
    [
        ("cd web && npm test", "cd api && npm test", 2),
        ("go test ./store", "go test .", 2),
        ("cargo test --all-features", "cargo test", 2),
        ("pytest --maxfail=1 --no-header", "pytest", 1),
        ("go test ./...", "GIT_CONFIG_GLOBAL=/dev/null go test ./...", 1),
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

    checks = check_lines(handoff())

    assert f"`{passing}` passed" in checks[0]
    assert len(checks) == lines


def test_a_failure_that_edits_and_another_run_have_followed_is_not_open(session, handoff):
    session.prompt("fix the sync job")
    session.shell("pytest -k week", "1 failed", exit=1)
    session.edit("sync.py")
    session.shell("make check")
    session.stop()

    found = handoff()

    assert "`pytest -k week` failed, before later edits" in found["Checks"]
    assert "Open" not in found


def test_an_interrupted_run_is_no_failure(session, handoff):
    session.prompt("fix the sync job")
    session.shell("pytest", "9 passed")
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "stopped"}
    session.send("PostToolUseFailure", error="Exit code 130", is_interrupt=True, **call)

    found = handoff()

    assert check_lines(found) == ["- `pytest` passed: 9 passed"]
    assert "Interrupted by the user" in found["State"]
