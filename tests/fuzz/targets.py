"""Our own parsers, each as a function of bytes that fails if the parser breaks a promise."""

import gzip
import json
from contextlib import suppress

from memwiki.core.errors import NewerFormatError
from memwiki.core.home import Home
from memwiki.handoffs.page import LARGEST_HANDOFF, handoff_content
from memwiki.install import jsonc, toml_text
from memwiki.ledger.store import Header
from memwiki.ledger.transcript_reader import TranscriptReader, identify
from memwiki.sessions.digest import digest
from memwiki.sessions.page import session_content
from memwiki.sync.protocol import format as bucket
from memwiki.wiki.entry import entry_of
from memwiki.wiki.links import links_in
from memwiki.wiki.pages import parse_page, with_front_matter
from memwiki_hooks import agents
from memwiki_hooks.main import BadCall, handle
from memwiki_hooks.sanitize import Sanitizer
from memwiki_hooks.settings import Settings
from memwiki_hooks.text import clean, decode
from tests.support.recordings import RECORDINGS


def payload(data):
    """A line of a recording, after a byte that picks the agent."""
    try:
        call = json.loads(decode(data[1:]))
        event, fields = str(call["event"]), dict(call["payload"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return
    agent = agents.names()[data[0] % len(agents.names())]
    with suppress(BadCall):
        handle(str(Home.open()), agent, event, fields, dry_run=True).encode("utf-8")


def transcript(data):
    """All the way to the pages."""
    home = Home.open()
    home.create()
    (path := home.root / "transcript").write_bytes(data)
    if found := identify(path):
        reader = TranscriptReader(path, type(found[1])("/shop"))
        if summary := digest(reader.observations(Sanitizer(Settings(str(home))), 1), "/shop"):
            header = Header("0", found[0], "s", "p", "/shop", "m", 1)
            handoff, _ = handoff_content(summary.facts, header, {"title": "Title"}, "page.md")
            assert len(handoff.encode("utf-8")) <= LARGEST_HANDOFF
            assert "<!-- memwiki:" not in handoff + session_content(summary, header, "handoff.md")


def front_matter(data):
    page = parse_page(decode(data))
    entry = entry_of("projects/p/notes/a.md", page, 1)
    links_in(entry.path, page.body)
    page.texts("tags")
    title = " ".join(clean(page.body).split())[:80] or "A title"

    written = parse_page(
        with_front_matter({"memwiki": 1, "title": title}, page.body, page.front_matter)
    )

    assert (written.text("title"), written.body) == (title, page.body)


def bucket_record(data):
    body = gzip.compress(data, 1)
    with suppress(bucket.DamageError, NewerFormatError):
        record, _ = bucket.open_record(bucket.Sealed(f"0-{bucket.hash_of(body)}", body))
        assert bucket.open_record(bucket.seal_record(0, record))[0] == record


def settings_edit(data):
    """Adding an entry changes nothing else, and dropping it gives the same settings back."""
    text, location = data[1:].decode("utf-8", "replace"), ("ours", "memwiki")
    syntax = jsonc if data[:1] == b"j" else toml_text
    try:
        before = syntax.loads(text)
        if not isinstance(before, dict) or "ours" in before or "nan" in text.lower():
            return
        edited = syntax.put(text, location, {"command": "run"})
    except ValueError:
        return
    assert syntax.loads(edited) == {**before, "ours": {"memwiki": {"command": "run"}}}
    assert syntax.loads(syntax.drop(edited, location)) == before


def seeds(name):
    if name == "payload":
        return [
            bytes([agents.names().index(path.parent.name)]) + line
            for path in sorted(RECORDINGS.glob("*/*.jsonl"))
            if "transcript" not in path.name
            for line in path.read_bytes().splitlines()[:12]
        ]
    if name == "transcript":
        return [path.read_bytes() for path in sorted(RECORDINGS.glob("*/*transcript*"))]
    version = bucket.Version("0" * 20, "global/a.md", "0" * 64, ("1" * 20,))
    record = bucket.Record([f"0-{'0' * 64}"], [version], ["1" * 20], {f"0-{'1' * 64}": ["0" * 64]})
    return {
        "front_matter": [
            b'---\ntitle: "A: b"\ntags:\n- a\nid: 01 # c\n---\n# T\n[[a|b]] [c](d.md) `e`'
        ],
        "bucket_record": [gzip.decompress(bucket.seal_record(0, record, [b"text"]).body)],
        "settings_edit": [
            b'j{\r\n  // mine\r\n  "hooks": {"Stop": [1, {"a": "b"},]}, /* c */\r\n}',
            b't# mine\nmodel = "a"\n[b.c]\nd = """\n[e]\n"""\n[[f]]\ng = [1, {h = 2}]\n',
        ],
    }[name]


TARGETS = {
    it.__name__: it for it in (payload, transcript, front_matter, bucket_record, settings_edit)
}
