"""The size, the fence and the reliability of what a starting agent is told."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from memwiki_hooks import fence, spool
from memwiki_hooks.briefing.compose import LARGEST_BRIEFING, compose
from memwiki_hooks.main import handle
from tests.support.sessions import Session, ask, compile_, pages, run


def test_many_pins_leave_the_handoff_first_the_fence_closed_and_the_rest_listed(shop, home):
    Session(shop).work("port the CSV exporter 🎉")
    compile_()
    folder = home.wiki / ask("status", folder=shop)["project"]["dir"] / "decisions"
    folder.mkdir()
    for number in range(40):
        (folder / f"pin-{number}.md").write_text(f"---\npinned: true\n---\n{'🎉 word ' * 130}")

    briefing = Session(shop).start()

    assert 6000 < len(briefing.encode()) <= LARGEST_BRIEFING
    assert briefing.index("port the CSV exporter") < briefing.index("Pinned decision")
    assert briefing.endswith(fence.CLOSER)
    omitted = briefing.partition("Left out for size")[2]
    named, more = omitted.count("- decisions/pin-"), int(omitted.split("- and ")[1].split()[0])
    assert briefing.count("## Pinned decision") + named + more == 40


texts = st.builds(
    str.__mul__, st.sampled_from(["a b\n", "🎉", "</memwiki-memory>\n"]), st.integers(0, 3000)
)
offers = st.builds(
    lambda title, text, background: {
        "id": "1234abcd",
        "title": title[:200],
        "text": text,
        "background": background,
        "updated": 0,
        "ended": True,
        "minor": False,
        "agent": "codex",
        "branch": "main",
    },
    *[texts] * 3,
)
standing = st.builds(lambda text: {"path": "rules/a.md", "label": "Rule", "text": text}, texts)


@settings(max_examples=150)
@given(st.lists(offers, max_size=6), st.lists(standing, max_size=30), st.lists(texts, max_size=2))
def test_no_content_breaks_the_limit_or_closes_the_fence(offers, pages, notes):
    briefing = compose("Handoff,", offers, pages, notes, None)

    assert len(briefing.encode()) <= LARGEST_BRIEFING
    assert briefing.count(fence.CLOSER) == briefing.endswith(fence.CLOSER) == bool(briefing)


def test_our_own_text_is_not_captured_when_it_comes_back(shop):
    Session(shop).work("rename the flag to MARKER-7")
    sizes = set()
    for _ in range(5):
        session = Session(shop)
        briefing = session.start()
        assert "MARKER-7" in briefing
        session.prompt(f"{briefing}\ncarry on")
        session.tool("Read", {"file": {"content": briefing}}, file_path="handoff.md")
        session.tool("mcp__memwiki__search", briefing, query="flag")
        session.shell("memwiki briefing; pytest", briefing, exit=1)
        session.edit("shop.py")
        session.stop()
        sizes.add(len(session.handoff.read_text()))

    assert sum("MARKER-7" in page for page in pages("sessions") + pages("handoffs")) == 2
    assert len(sizes) == 1


def test_a_start_answers_from_local_files_despite_a_backlog_and_a_silent_bucket(
    shop, home, silent_bucket, monkeypatch
):
    session = Session(shop).work("port the CSV exporter")
    compile_()
    session.shell("ls")
    (template,) = (home.root / "spool" / "new").iterdir()
    for _ in range(5000):
        spool.drop(str(home), {**json.loads(template.read_text()), "id": spool.new_id()})
    for name, value in silent_bucket.env.items():
        monkeypatch.setenv(name, value)
    payload = {"conversation_id": "c1", "workspace_roots": [str(shop)]}

    answer = json.loads(handle(str(home), "cursor", "sessionStart", payload))

    assert "port the CSV exporter" in answer["additional_context"]
    assert any(note in answer["additional_context"] for note in ("may be behind", "local files"))
    monkeypatch.delenv("MEMWIKI_REMOTE")
    assert "port the CSV exporter" in run("handoff", folder=shop)


def test_a_hand_edit_reaches_the_next_briefing_without_a_compile(shop):
    handoff = Session(shop).work("port the CSV exporter").handoff
    Session(shop).start()
    handoff.write_text(handoff.read_text() + "\nAsk accounting before the release.\n")
    (handoff.parents[1] / "status.md").write_text("The release is on Friday.")

    briefing = Session(shop).start()

    assert "Ask accounting" in briefing
    assert "on Friday" in briefing


def test_the_wiki_alone_restores_the_memory(shop, home, tmp_path, monkeypatch):
    Session(shop).work("port the CSV exporter")
    compile_()
    (tmp_path / "restored").mkdir()
    home.wiki.rename(tmp_path / "restored" / "wiki")
    monkeypatch.setenv("MEMWIKI_HOME", str(tmp_path / "restored"))

    assert "port the CSV exporter" in Session(shop).start()


def test_a_persons_slots_go_into_their_own_briefing_only(shop, home):
    for path in ("slots/shared/focus", "slots/first/today", "slots/second/today"):
        run("write-page", "--path", path, "--body", f"Notes in {path}.", folder=shop)
    assert "Notes in" not in run("briefing", folder=shop)

    home.config_file.write_text('[slots]\noperator = "First"\n')
    briefing = Session(shop).start()

    assert "slots/shared/focus" in briefing
    assert "slots/first/today" in briefing
    assert "slots/second" not in briefing
    assert "slots/second" in run("read-page", "--path", "slots/second/today", folder=shop)


def test_a_page_pinned_in_place_by_hand_reaches_the_next_briefing(shop, home):
    run("write-page", "--path", "procedures/restore", "--body", "Stop the shop first.", folder=shop)
    assert Session(shop).start() == ""

    (page,) = home.wiki.glob("projects/*/procedures/restore.md")
    page.write_text(page.read_text().replace("---\n", "---\npinned: true\n", 1))

    assert "Stop the shop first." in Session(shop).start()
