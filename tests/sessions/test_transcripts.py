"""What only a transcript shows: rewinds, refusals, titles and slash commands."""

import json
from functools import partial

import pytest

from memwiki.wiki.pages import parse_page
from tests.support.sessions import pages, run, sections_of


@pytest.fixture
def imported(shop, tmp_path):
    def handoff_of(*rows):
        common = {"sessionId": "s1", "cwd": str(shop), "version": "2.1.0"}
        lines = (
            json.dumps({**common, "timestamp": f"2026-03-01T10:{at:02}:00Z", **row}) + "\n"
            for at, row in enumerate(rows)
        )
        (transcript := tmp_path / "s1.jsonl").write_text("".join(lines))
        run("import", transcript)
        (text,) = pages("handoffs")
        return text

    return handoff_of


def user(content, name="u", parent=None):
    return {"type": "user", "uuid": name, "parentUuid": parent, "message": {"content": content}}


def agent(text, name="a", parent=None, calls=()):
    content = [{"type": "text", "text": text}, *calls]
    message = {"content": content, "stop_reason": "tool_use" if calls else "end_turn"}
    return {"type": "assistant", "uuid": name, "parentUuid": parent, "message": message}


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def codex_turn(request, answer):
    message = partial(codex, "response_item", type="message")
    return [
        message(role="user", content=[{"type": "input_text", "text": request}]),
        message(role="assistant", content=[{"text": answer}], phase="final_answer"),
    ]


def assert_taken_back(handoff):
    assert "pandas" not in handoff
    assert "Write the report" in handoff
    assert "Keep the csv module" in handoff
    assert "*Taken back by the user.*\n\n> Rewrite the report in pandas" in pages("sessions")[0]


def test_a_turn_that_was_branched_away_from_is_taken_back(imported):
    handoff = imported(
        user("Write the report", "u1"),
        agent("Written.", "a1", "u1"),
        user("Rewrite the report in pandas", "u2", "a1"),
        agent("It uses pandas now.", "a2", "u2"),
        user("Keep the csv module", "u3", "a1"),
        agent("Kept.", "a3", "u3"),
    )

    assert_taken_back(handoff)


def test_a_turn_that_codex_rolled_back_is_taken_back(imported, shop):
    handoff = imported(
        codex("session_meta", id="s1", cwd=str(shop)),
        *codex_turn("Write the report", "Written."),
        *codex_turn("Rewrite the report in pandas", "It uses pandas now."),
        codex("event_msg", type="thread_rolled_back", num_turns=1),
        *codex_turn("Keep the csv module", "Kept."),
    )

    assert_taken_back(handoff)


def test_compacting_after_an_answer_leaves_the_turn_done(imported, shop):
    summary = [{"type": "output_text", "text": "So far: a report."}]
    handoff = imported(
        codex("session_meta", id="s1", cwd=str(shop)),
        *codex_turn("Write the report", "Written."),
        codex("event_msg", type="task_complete", last_agent_message="Written."),
        codex("response_item", type="message", role="assistant", content=summary),
        codex("compacted", message="Another language model began this.\nSo far: a report."),
    )

    assert sections_of(handoff)["State"].strip() == "Done with the last request."
    assert "So far" not in handoff


def test_a_slash_commands_arguments_may_hold_markup_characters(imported):
    arguments = "<command-args>reject crates with weight < 5 kg</command-args>"
    handoff = imported(user(f"<command-name>/fix</command-name>\n{arguments}"), agent("Rejected."))

    assert "reject crates with weight < 5 kg" in sections_of(handoff)["Current task"]


@pytest.mark.parametrize(
    ("row", "title"),
    [
        ({"type": "summary", "summary": "Weekly report", "leafUuid": "a"}, "Weekly report"),
        ({"type": "summary", "summary": "Other work", "leafUuid": "z"}, "Write the sales report"),
        ({"type": "custom-title", "customTitle": "Fix"}, "Fix"),
    ],
)
def test_a_summary_is_a_title_only_if_it_is_about_this_session(imported, row, title):
    handoff = imported(row, user("write the sales report"), agent("Written."))

    assert parse_page(handoff).text("title") == title


@pytest.mark.parametrize(
    "words",
    [
        "The user doesn't want to proceed. To tell you how, the user said:\nplease use pnpm here",
        "please use pnpm here",
    ],
)
def test_a_refused_call_is_labelled_with_the_users_reason(imported, words):
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "npm install"}}
    result = {"type": "tool_result", "tool_use_id": "t1", "is_error": True, "content": words}
    handoff = imported(
        user("set up the dev server"), agent("On it.", calls=[call]), user([result], "u2")
    )

    refusal = "- The user refused `npm install`: “please use pnpm here”"
    assert sections_of(handoff)["Refused or undone"].strip() == refusal


def test_words_typed_during_a_turn_are_quoted(imported):
    queued = {"type": "queued_command", "prompt": "use pnpm here"}
    handoff = imported(
        user("set up the dev server"), {"type": "attachment", "attachment": queued}, agent("Done.")
    )

    assert "“use pnpm here”" in handoff


def test_a_subagents_transcript_without_its_parent_is_told_but_is_minor(imported, shop):
    handoff = imported(
        codex("session_meta", id="s2", parent_thread_id="s1", cwd=str(shop)),
        codex("event_msg", type="FileChange", id="c1", changes={"a.py": {}}, status="completed"),
        *codex_turn("Review the report", "The totals are off by one."),
    )

    assert sections_of(handoff)["Last answer"].strip() == "The totals are off by one."
    assert parse_page(handoff).flag("minor")


def test_codex_is_followed_to_another_branch(imported, shop):
    switch = {"command": ["git", "switch", "-c", "faq"], "exit_code": 0, "call_id": "c1"}
    output = "Switched to a new branch 'faq'"
    handoff = imported(
        codex("session_meta", id="s1", cwd=str(shop), git={"branch": "main"}),
        *codex_turn("Add a list of questions", "Added."),
        codex("event_msg", type="exec_command_end", aggregated_output=output, **switch),
    )

    assert parse_page(handoff).text("branch") == "faq"
