import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwiki.sync.merge.contents import merge
from memwiki.sync.merge.plan import plan_merges
from memwiki.sync.protocol.format import Version, hash_of
from memwiki.wiki.pages import CONFLICT_MARK, parse_page


def merged_page(base, one, other):
    result = merge("a.md", base and base.encode(), one.encode(), other.encode())
    assert parse_page(result.content.decode()).has_conflict == result.clashed
    return result.content.decode()


def unmarked(text):
    return ["|" if line.startswith(CONFLICT_MARK) else line for line in text.splitlines()]


@pytest.mark.parametrize(
    ("base", "one", "other", "expected"),
    [
        ("abc", "Abc", "abC", "AbC"),
        ("abc", "Abc", "aBc", "ABc"),
        ("abc", "aXc", "aXc", "aXc"),
        ("abcd", "bcd", "abcdX", "bcdX"),
        ("abc", "aXc", "aYc", "a|X|Y|c"),
        ("abc", "ac", "aYc", "a||Y|c"),
        ("ab", "abX", "abY", "ab|X|Y|"),
        ("ab", "aSXE", "aSYE", "aS|X|Y|E"),
        (None, "ac", "abcd", "abcd"),
        (None, "aXc", "aYc", "a|X|Y|c"),
    ],
)
def test_lines(base, one, other, expected):
    texts = (it and "".join(f"{letter}\n" for letter in it) for it in (base, one, other))
    assert "".join(unmarked(merged_page(*texts))) == expected


@given(*[st.lists(st.sampled_from([*"abcdefg", "", "---", "k: 1", "k: 2"]), max_size=8)] * 3)
def test_no_new_line_is_lost_and_none_is_invented(base, one, other):
    texts = ("".join(f"{line}\n" for line in it) for it in (base, one, other))
    result = set(merge("a.md", *map(str.encode, texts)).content.decode().splitlines())
    assert set(one + other) - {*base, "", "---"} <= result
    assert {line for line in result if CONFLICT_MARK not in line} <= {*one, *other}


def test_front_matter_merges_by_key():
    base = "---\ntitle: Queue\nupdated: 2031-01-01\ntags:\n- a\n---\nbody\n"
    one = "---\ntitle: Queue\npinned: true\nupdated: 2031-01-03\ntags:\n- a\n---\nbody\n"
    other = "---\n# mine\ntitle: Queue\nupdated: 2031-01-02\ntags:\n- a\n- b\n---\nnew body\n"
    page = parse_page(merged_page(base, one, other))
    assert (page.flag("pinned"), page.texts("tags")) == (True, ["a", "b"])
    assert (page.text("updated"), page.body) == ("2031-01-03", "new body\n")
    assert "# mine\n" in page.front_matter


def test_a_clash_in_front_matter_shows_in_the_body():
    page = parse_page(merged_page(*(f"---\ntitle: {it}\n---\nbody\n" for it in "ABC")))
    assert page.front_matter == "title: B\n"
    assert unmarked(page.body) == ["body", "|", "title: B", "|", "title: C", "|"]


def test_two_writes_keep_the_later_ones_stamp_and_do_not_clash_over_it():
    base = "---\nmemwiki: 1\nchecksum: a\nupdated: 1\nagent: pi\nmachine: desk\n---\na\nb\nc\n"
    early = "---\nmemwiki: 1\nchecksum: b\nupdated: 2\nagent: codex\nbranch: x\n---\nA\nb\nc\n"
    late = "---\nmemwiki: 1\nchecksum: c\nupdated: 3\nagent: pi\nmachine: lap\n---\na\nb\nC\n"
    for sides in ((early, late), (late, early)):
        assert merged_page(base, *sides) == late.replace("\na\n", "\nA\n")


def test_a_persons_own_keys_of_the_same_names_do_clash():
    pages = (f"---\nupdated: {day}\nmachine: lathe {day}\n---\nbody\n" for day in "123")
    assert unmarked(merged_page(*pages))[-4:] == ["machine: lathe 2", "|", "machine: lathe 3", "|"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_how_an_editor_saved_the_page_is_no_clash(encoding):
    saved = "Größe\r\nb\r\nC".encode(encoding)
    result = merge("a.md", "Größe\nb\nc\n".encode(), saved, "Größe\nB\nc\n".encode())
    assert result == ("Größe\nB\nC\n".encode(), False, ())


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("a.md", "é".encode() + b"\xff", b"text"),
        ("a.md", b"ab\x00c", b"text"),
        ("a.json", b"[1]", b"[2]"),
        ("a.json", b'{"cut', b"{}"),
        ("a.csv", b"1", b"2"),
    ],
)
def test_what_cannot_be_merged_is_kept_byte_for_byte(path, one, other):
    result = merge(path, b"old", one, other)
    assert (result.content, result.clashed, result.beside[0][1]) == (one, True, other)


def test_json_keeps_the_losers_of_earlier_clashes():
    first, second = (
        merge("p.json", None, json.dumps({"name": a}).encode(), json.dumps({"name": b}).encode())
        for a, b in ("ab", "cd")
    )
    fields = json.loads(merge("p.json", None, first.content, second.content).content)
    assert [fields["name"], *(it["name"] for it in fields["memwiki:conflict"])] == list("abdc")


def test_merges_of_the_same_edits_in_another_order_do_not_clash_again():
    contents, history = {}, {}

    def version(name, text, *parents, is_merge=False):
        contents[hash_of(text)] = text
        history[name] = Version(name, "a.md", hash_of(text), parents, (), is_merge)
        return history[name]

    version("base", b"x\n")
    for name in "abc":
        version(name, name.encode(), "base")
    partial = version("m1", b"b against a\n", "b", "a", is_merge=True)
    version("m2", b"a against c\n", "a", "c", is_merge=True)
    whole = version("m3", b"a against c against b\n", "m2", "b", is_merge=True)

    live = {it: contents[it.content] for it in (whole, partial)}
    (step,) = plan_merges(live, history, contents.get)
    assert (step.content, step.clashed) == (b"a against c against b\n", False)
    assert [step] == list(plan_merges(dict(reversed(live.items())), history, contents.get))


@pytest.mark.parametrize(
    ("one", "other", "name", "clashed"),
    [
        ({"name": "shop"}, {"name": "shop-copy"}, "shop", False),
        ({"name": "shop"}, {"name": "Books", "renamed": True}, "Books", False),
        ({"name": "Till", "renamed": True}, {"name": "Books", "renamed": True}, "Till", True),
    ],
)
def test_only_names_that_people_gave_a_project_clash(one, other, name, clashed):
    sides = (json.dumps(side).encode() for side in (one, other))

    merged = merge("projects/shop-12345678/project.json", None, *sides)

    assert (json.loads(merged.content)["name"], merged.clashed) == (name, clashed)


def facts_file(updated, title, format=1):
    return json.dumps({"format": format, "facts": {"updated": updated, "title": title}}).encode()


@pytest.mark.parametrize(
    ("loser", "winner"),
    [
        (facts_file(9.5, "z"), facts_file(10, "a")),
        (facts_file(10, "a"), facts_file(10, "b")),
        (facts_file(10, "a"), facts_file(1, "a", format=2)),
        (b"{damaged", facts_file(1, "a")),
    ],
    ids=["later", "same time", "newer format", "damaged"],
)
def test_of_two_facts_files_the_same_one_wins_without_a_clash(loser, winner):
    path = "projects/shop/sessions/facts/2026-01-05-codex-0123456789ab.json"

    assert (
        merge(path, None, loser, winner) == merge(path, None, winner, loser) == (winner, False, ())
    )
