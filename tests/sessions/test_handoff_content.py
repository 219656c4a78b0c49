"""What a handoff says, section by section."""

import pytest

from memwiki.wiki.pages import parse_page
from tests.support.recordings import replay
from tests.support.sessions import Session, compile_, pages, repository, sections_of

LABELS = {"Constraints", "Decisions", "Dead ends", "Next steps", "Refused or undone"}


def title_of(session):
    return parse_page(session.handoff.read_text()).text("title")


def commit(session, subject, name="1a2b3c4"):
    session.shell(f"git commit -am '{subject}'", f"[main {name}] {subject}")


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_recorded_bug_fix_gives_every_kind_of_fact(agent, tmp_path):
    replay(agent, "bugfix", tmp_path / "dev")
    compile_()

    (text,) = pages("handoffs")
    handoff = sections_of(text)
    expected = [
        ("Current task", "one cent too low"),
        ("Current task", "do not change the signature of apply_discount"),
        ("Last answer", "Apply the same rounding to refunds"),
        ("Open", "fractional percentages"),
        ("Said along the way", "904.5 becomes 904"),  # only the transcript has it
        ("Checks", "`python3 -m unittest` passed"),
        ("Files", "`shop/pricing.py`"),
        ("Commits", "Fix discount rounding"),
    ]
    assert [(title, fact) for title, fact in expected if fact in handoff.get(title, "")] == expected
    assert "failed" in pages("sessions")[0]


@pytest.mark.parametrize(
    ("agent", "scenario", "title", "fact"),
    [
        ("claude-code", "compact_auto", "Open", "test_half_cent_rounds_up"),
        ("claude-code", "tui_plan", "Decisions", "How should half cents round? Half up"),
        ("claude-code", "tui_plan", "Plan", "Reproduce the failing pricing tests"),
        ("claude-code", "tui_plan", "State", "API Error: 400"),
    ],
)
def test_recorded_plans_forms_and_errors_are_used(agent, scenario, title, fact, tmp_path):
    replay(agent, scenario, tmp_path / "dev")
    compile_()

    (text,) = pages("handoffs")
    assert fact in sections_of(text)[title]


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_subagents_report_is_on_the_page_and_a_compaction_is_no_content(agent, tmp_path):
    replay(agent, "subagent", tmp_path / "one")
    replay(agent, "compact_auto", tmp_path / "two")
    compile_()

    assert "called by order_total" in "".join(pages("sessions"))
    handoffs = "".join(pages("handoffs"))
    assert not any(noise in handoffs for noise in ("<summary>", "Another language model"))


def test_no_wording_earns_a_label(session, handoff):
    reply = "I decided on Decimal because floats drift. round() did not work. Next step: refunds."
    session.work("Fix the export. Never change the column order.", reply=reply)

    found = handoff()

    assert not LABELS & found.keys()
    assert "“Fix the export. Never change the column order.”" in found["Current task"]
    assert found["Last answer"].strip() == reply


@pytest.mark.parametrize(
    ("failure", "reply", "state", "item"),
    [
        ("", "Week numbers work.", "Done", None),
        ("", "Weeks work. Should the year start on a Monday?", "Waiting", "start on a Monday?"),
        ("FAILED t.py::test_week_53\n1 failed", "Almost.", "Failing", "t.py::test_week_53"),
        ("", None, "Interrupted", None),
    ],
)
def test_the_state_leads_and_what_is_open_follows(session, handoff, failure, reply, state, item):
    session.prompt("make the date parser accept week numbers")
    session.edit("dates.py")
    session.shell("pytest", failure or "3 passed", exit=bool(failure))
    if reply:
        session.stop(reply)
    session.end()

    found = handoff()

    assert list(found)[:2] == ["State", "Open" if item else "Current task"]
    assert found["State"].strip().startswith(state)
    assert (item or "") in found.get("Open", "")


def test_open_todos_and_edits_after_the_last_commit_are_open(session, handoff):
    session.prompt("stream the export")
    session.edit("export.py")
    commit(session, "Stream rows")
    session.edit("quote.py")
    todos = [("Stream rows", "completed"), ("Quote commas", "in_progress")]
    session.tool("TodoWrite", todos=[{"content": text, "status": state} for text, state in todos])
    session.stop()

    assert handoff()["Open"].strip().splitlines() == [
        "- Edited after the last commit: `quote.py`.",
        "- To do: Quote commas (in progress)",
    ]


def test_the_current_task_leads_and_a_finished_one_follows(session, handoff):
    session.prompt("fix the login redirect")
    session.edit("login.py")
    commit(session, "Fix the redirect")
    session.stop("The redirect is fixed.")
    session.work("now cache the session lookups", "cache.py")

    found = handoff()

    assert found["Current task"].strip() == "- “now cache the session lookups”"
    earlier = "- “fix the login redirect” → The redirect is fixed."
    assert found["Earlier in the session"].strip() == earlier


def test_a_remark_in_mid_turn_begins_no_task(session, handoff):
    session.prompt("simplify the whole package")
    commit(session, "Drop dead code")
    session.work("no need to look at the vendor folder")

    assert "simplify the whole package" in handoff()["Current task"]


def test_a_notification_is_no_request_and_its_reply_no_answer(session, handoff):
    session.work("format the prices", reply="Prices follow the locale, but CHF fails.", end=False)
    session.prompt("<task-notification>The build has finished</task-notification>")
    session.stop("The background command finished.")

    assert "CHF fails" in handoff()["Last answer"]
    assert "build has finished" not in session.page.read_text()


def test_a_receipt_does_not_replace_the_last_substantial_answer(session, handoff):
    session.work("fix the login redirect", reply="Fixed. Shall I also cache the session lookups?")
    session.work("yes", reply="Session lookups are now cached for a minute.")
    session.prompt("commit")
    commit(session, "Cache lookups")
    session.shell("git push")
    session.stop("Committed.")

    found = handoff()

    assert "“yes” (after “Fixed. Shall I also cache the session" in found["Current task"]
    assert found["Last answer"].strip() == "Committed."
    assert "cached for a minute" in found["Last full answer"]
    assert found["Commits"].strip().splitlines() == ["- `1a2b3c4` Cache lookups", "- Pushed."]
    assert "Open" not in found


@pytest.mark.parametrize(
    ("offer", "answer", "agreed"),
    [
        ("The Retry-After header is missing. Want me to do that?", "yes", "Retry-After"),
        ("Der Retry-After-Header fehlt. Soll ich das gleich machen?", "ja", "Retry-After"),
        ("Two ways:\n\n1. A fixed window\n2. A token bucket\n\nWhich?", "2", "“A token bucket"),
        ("**Option A:** Poll\n\n**Option B:** Use a hook\n\nWhich?", "option b", "“Use a hook"),
    ],
)
def test_what_was_agreed_to_can_be_understood_alone(session, handoff, offer, answer, agreed):
    session.work(
        "limit the login attempts", reply=f"Attempts are now counted in `limit.py`.\n\n{offer}"
    )
    session.work(answer)

    assert agreed in handoff()["Current task"]


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("导出订单时内存不足。请改成流式输出。", "导出已改为流式输出。测试全部通过。"),
        ("Исправь округление в экспорте заказов.", "Округление исправлено."),
    ],
)
def test_other_languages_get_the_same_parts(session, handoff, prompt, reply):
    session.work(prompt, "export.py", reply)

    found = handoff()

    assert prompt[:9] in found["Current task"]
    assert reply[:9] in found["Last answer"]
    assert "export.py" in found["Files"]


def test_a_pasted_log_gives_only_its_error(session, handoff):
    log = "12:01:07 warning: you must never run as root\n12:01:09 fatal: bad object HEAD\n  at 0x1f"
    session.work(f"the deploy job is broken again:\n\n{log}\n\ncan you fix it without a rebuild?")

    found = handoff()

    assert "without a rebuild" in found["Current task"]
    assert "fatal: bad object HEAD" in found["Current task"]
    assert "as root" not in "".join(found.values())
    assert "as root" in session.page.read_text()


def test_a_long_session_keeps_its_first_and_its_latest_requests(session, handoff):
    session.work("build the report page. Never call the billing API from the browser.")
    for number in range(80):
        reply = f"Widget {number} now shows series {number * 7} from `table_{number}`. " * 3
        session.work(f"add widget number {number} for region {number * 3}", f"w{number}.py", reply)

    found = handoff()

    assert 5000 < session.handoff.stat().st_size <= 6000
    assert "Never call the billing API" in found["Current task"]
    assert "widget number 79" in found["Current task"]
    assert " more" in found["Files"]


def test_a_long_answer_is_cut_between_blocks_and_keeps_its_end(session, handoff):
    fences = [f"Step {number}:\n\n```sh\n" + "make part\n" * 20 + "```" for number in range(40)]
    session.work("write the set-up", reply="\n\n".join([*fences, "Windows is not tried."]))

    answer = handoff()["Last answer"]

    assert answer.count("make part") == answer.count("```sh") * 20 == answer.count("Step") * 20 > 0
    assert "on the session's page]*\n\nWindows is not tried." in answer


def test_a_link_to_a_file_keeps_its_line(session, handoff):
    session.work("review it", reply="The lock in [main.go](/home/dev/shop/main.go:42) is lost.")

    assert "main.go:42" in handoff()["Last answer"]


def test_a_revert_is_labelled(session, handoff):
    session.work("fix the clash of ids in the test", "ids.py")
    session.prompt("can you revert this change?")
    session.shell("git restore ids.py")
    session.stop("The file `ids.py` is as it was.")

    assert "`git restore ids.py`, asked “can you revert" in handoff()["Refused or undone"]


def test_a_commit_in_another_repository_is_left_out(session, handoff, tmp_path):
    other = repository(tmp_path / "other")
    session.prompt("bump the version in both")
    commit(session, "Bump here")
    session.shell(f"cd {other} && git commit -am There", "[main 9f8e7d6] There")

    assert "Bump here" in handoff()["Commits"]
    assert "There" not in handoff()["Commits"]


def test_a_hash_is_marked_once_a_rebase_may_have_changed_it(session, handoff):
    session.prompt("bump the version and bring the branch up to date")
    commit(session, "Bump")
    session.shell("git rebase origin/main")

    assert "`1a2b3c4` (before a rebase) Bump" in handoff()["Commits"]


def test_titles_come_from_the_best_source(session):
    session.work("can you make the exporter stream its rows?", end=False)
    assert title_of(session) == "Make the exporter stream its rows?"

    session.prompt("commit")
    commit(session, "Stream the order export")
    assert title_of(session) == "Stream the order export"

    session.shell("gh pr create --title 'Export without buffering'", "https://x.test/a/pull/7")
    assert title_of(session) == "Export without buffering"

    session.work("Implement the following plan:\n\n# Plan: Export in constant memory\n\nSteps.")
    assert title_of(session) == "Export in constant memory"


def test_a_pasted_traceback_names_the_task(session):
    trace = 'Traceback (most recent call last):\n  File "a.py", line 3\nValueError: no price given'
    session.work(f"Here is the error:\n\n{trace}\n\nIt never happened before. Can you fix it?")

    assert title_of(session) == "ValueError: no price given"


@pytest.mark.parametrize(
    ("prompt", "reads", "is_minor"),
    [
        ("Why does login return 500 in production?", 40, False),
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


@pytest.mark.parametrize("command", ["npm install lodash", "sed -i s/4/5/ a.json", "echo 5 >> a"])
def test_a_command_that_changes_something_is_work(session, command):
    session.prompt("Bump lodash and regenerate the lockfile")
    session.shell(command)
    session.stop("Bumped.")

    assert not parse_page(session.handoff.read_text()).flag("minor")


@pytest.mark.parametrize(("tool", "is_minor"), [("Grep", True), ("mcp__db__migrate", False)])
def test_an_unknown_tool_is_work_unless_its_name_says_that_it_looks(session, tool, is_minor):
    session.prompt("see to the orders table")
    session.tool(tool)
    session.stop("There it is.")

    assert parse_page(session.handoff.read_text()).flag("minor") == is_minor


def test_a_headless_one_shot_is_minor_and_a_long_talk_is_work(shop, monkeypatch):
    talk, one_shot = Session(shop), Session(shop)
    for question in ("Queue or cron?", "What if a job dies?", "And the retries?"):
        talk.prompt(question)
        talk.stop("A queue, since it survives a restart.")
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    one_shot.prompt("write a commit message for this diff: " + "one line of the diff " * 50)
    one_shot.stop("Stream the order export")

    assert not parse_page(talk.handoff.read_text()).flag("minor")
    assert parse_page(one_shot.handoff.read_text()).flag("minor")


def test_each_repository_gets_the_turns_that_were_done_in_it(session, tmp_path):
    session.work("count the apple crates", "crates.py", end=False)
    session.folder = repository(tmp_path / "press")
    session.work("calibrate the juice press", "press.py")
    compile_()

    requests = sorted(sections_of(text)["Current task"].strip() for text in pages("handoffs"))

    assert requests == ["- “calibrate the juice press”", "- “count the apple crates”"]


def test_an_editors_preface_is_no_request(shop):
    preface = "# Context from my IDE setup:\n\n## Active selection:\n# Never call this twice\n\n"
    session = Session(shop, "codex")
    session.prompt(f"{preface}## My request for Codex:\nrename the weighing function")
    session.stop()

    assert "“rename the weighing function”" in session.handoff.read_text()
    assert "Never call" not in session.handoff.read_text() + session.page.read_text()
