"""Fact recall of handoffs beside a plain baseline, and how many titles name their work.

    python -m tests.benchmarks.handoffs FOLDER [--only NAME ...] [--save DIR] [--history FOLDER]

FOLDER holds transcripts and `labels.json`, which maps each file's name to its facts:
`{"kind": "constraint", "any": [["token", "token"], ["other wording"]]}`. A fact is recalled when
every token of one list occurs in the handoff, ignoring case, spacing, backticks and asterisks.

The history folder holds `sessions/ID.jsonl.gz` and `knowledge.json`, whose `titles` give a
`session` and a regular expression that its `title` must match.
"""

import argparse
import gzip
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from memwiki.ledger.store import Ledger
from memwiki.pipeline.importing import Importer
from memwiki.sessions.timeline import merge
from memwiki.wiki.pages import parse_page
from memwiki_hooks.briefing.compose import LARGEST_HANDOFF
from tests.benchmarks.scratch import scratch_home

BASELINE = "Prompts, last answer, commits, files"


def handoffs_of(transcript):
    """The file that `memwiki import` writes, and what the baseline would hand over."""
    with scratch_home() as home:
        Importer(home).run([transcript])
        (page,) = home.wiki.glob("projects/*/handoffs/2*.md")
        (ledger,) = map(Ledger.load, home.ledger.glob("*.jsonl"))
        events = [event for event in merge(ledger.observations) if "subagent" not in event]
        return {BASELINE: baseline(events, ledger.header.root), "memwiki": page.read_text("utf-8")}


def baseline(events, root):
    """The prompts in order, cut to equal lengths, the last answer whole, the commits and files."""

    def texts(*kinds):
        return [event["text"] for event in events if event["kind"] in kinds and event.get("text")]

    edits = (event for event in events if event.get("action") == "edit")
    files = dict.fromkeys(path for event in edits for path in event.get("files", []))
    commits = [commit for event in events for commit in event.get("commits", [])]
    rest = "\n".join(
        [
            *("\n## Last answer\n", "".join((texts("reply") or texts("note"))[-1:])[:3000]),
            *("\n## Commits\n", *(f"- {commit}" for commit in commits[-10:])),
            *("\n## Files\n", *(f"- {path.removeprefix(root + '/')}" for path in [*files][-15:])),
        ]
    )
    prompts = [" ".join(prompt.split()) for prompt in texts("prompt")]
    for length in range(1000, 0, -10):
        asked = "## Requests\n\n" + "".join(f"- {prompt[:length]}\n" for prompt in prompts)
        if len((asked + rest).encode()) <= LARGEST_HANDOFF:
            break
    return asked + rest


def plain(text):
    return " ".join(text.replace("`", "").replace("*", "").lower().split())


def is_recalled(fact, handoff):
    text = plain(handoff.encode()[:LARGEST_HANDOFF].decode(errors="ignore"))
    return any(all(plain(token) in text for token in tokens) for tokens in fact["any"])


def measure_recall(options):
    labels = json.loads((options.folder / "labels.json").read_text("utf-8"))
    totals, recalled, sizes = Counter(), {}, []
    for name, facts in labels.items():
        if options.only and Path(name).stem not in options.only:
            continue
        handoffs = handoffs_of((options.folder / name).resolve())
        sizes.append(len(handoffs["memwiki"].encode()))
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            for ending, method in ((".md", "memwiki"), (".baseline.md", BASELINE)):
                (options.save / name).with_suffix(ending).write_text(handoffs[method], "utf-8")
        totals.update(kind for fact in facts for kind in ("all", fact["kind"]))
        for method, text in handoffs.items():
            found = (fact for fact in facts if is_recalled(fact, text))
            kinds = (kind for fact in found for kind in ("all", fact["kind"]))
            recalled.setdefault(method, Counter()).update(kinds)

    print(f"| Handoff | {' | '.join(totals)} |\n|---|{'---|' * len(totals)}")
    print(f"| Facts | {' | '.join(map(str, totals.values()))} |")
    for method, found in recalled.items():
        shares = (f"{found[kind] / totals[kind]:.3f}" for kind in totals)
        print(f"| {method} | {' | '.join(shares)} |")
    print(f"\n{len(sizes)} handoffs of {min(sizes):,} to {max(sizes):,} bytes.")


def measure_titles(history):
    labels, usable = json.loads((history / "knowledge.json").read_text("utf-8"))["titles"], 0
    for label in labels:
        packed = history / "sessions" / f"{label['session']}.jsonl.gz"
        with tempfile.TemporaryDirectory() as folder:
            (transcript := Path(folder, "session.jsonl")).write_bytes(
                gzip.decompress(packed.read_bytes())
            )
            title = parse_page(handoffs_of(transcript)["memwiki"]).text("title")
        if re.search(label["title"], plain(title), re.IGNORECASE):
            usable += 1
        else:
            print(f"Not about {label['about']}: {title}")
    print(f"{usable} of {len(labels)} titles name the work.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these files, without .jsonl")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the handoffs, to read them")
    parser.add_argument("--history", type=Path, metavar="FOLDER", help="measure titles on these")
    options = parser.parse_args()
    measure_recall(options)
    if options.history:
        measure_titles(options.history)


if __name__ == "__main__":
    main()
