"""Fact recall of handoffs, beside three plain baselines.

    python -m tests.benchmarks.handoffs FOLDER [--only NAME ...] [--save DIR]

FOLDER holds transcripts and `labels.json`, which maps each file's name to its facts:
`{"kind": "constraint", "any": [["token", "token"], ["other wording"]]}`. A fact is recalled when
every token of one list occurs in the handoff, ignoring case, spacing, backticks and asterisks.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from memwiki.handoffs.page import LARGEST_HANDOFF
from memwiki.ledger.store import Ledger
from memwiki.pipeline.importing import Importer
from memwiki.sessions.timeline import merge
from tests.benchmarks.scratch import scratch_home


def handoffs_of(transcript):
    """The file that `memwiki import` writes, and what each baseline would hand over."""
    with scratch_home() as home:
        Importer(home).run([transcript])
        (page,) = home.wiki.glob("projects/*/handoffs/2*.md")
        (ledger,) = home.ledger.glob("*.jsonl")
        events = [it for it in merge(Ledger.load(ledger).observations) if "subagent" not in it]
        ours = page.read_text("utf-8")
    prose = [it for it in events if it["kind"] in ("prompt", "note", "reply")]
    prompts = [it["text"] for it in prose if it["kind"] == "prompt"]
    replies = [it["text"] for it in prose if it["kind"] != "prompt"]
    tools = sorted({it.get("tool", "shell") for it in events if it["kind"] == "tool"})
    everything = "\n".join(it["text"] for it in prose).encode()
    return {
        "First prompt, last prompt, tool names": "\n".join([prompts[0], prompts[-1], *tools]),
        "Last prompt and last reply": "\n".join([prompts[-1], *replies[-1:]]),
        "Last 6,000 bytes of prose": everything[-LARGEST_HANDOFF:].decode(errors="ignore"),
        "memwiki": ours,
    }


def is_recalled(fact, handoff):
    def plain(text):
        return " ".join(text.replace("`", "").replace("*", "").lower().split())

    text = plain(handoff.encode()[:LARGEST_HANDOFF].decode(errors="ignore"))
    return any(all(plain(token) in text for token in tokens) for tokens in fact["any"])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these files, without .jsonl")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the handoffs, to read them")
    options = parser.parse_args()
    labels = json.loads((options.folder / "labels.json").read_text("utf-8"))
    totals, recalled, sizes = Counter(), {}, []
    for name, facts in labels.items():
        if options.only and Path(name).stem not in options.only:
            continue
        handoffs = handoffs_of((options.folder / name).resolve())
        sizes.append(len(handoffs["memwiki"].encode()))
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            (options.save / name).with_suffix(".md").write_text(handoffs["memwiki"], "utf-8")
        totals.update(kind for fact in facts for kind in ("all", fact["kind"]))
        for method, text in handoffs.items():
            found = (fact for fact in facts if is_recalled(fact, text))
            kinds = (kind for fact in found for kind in ("all", fact["kind"]))
            recalled.setdefault(method, Counter()).update(kinds)

    print(f"| Handoff | {' | '.join(totals)} |\n|---|{'---|' * len(totals)}")
    print(f"| Facts | {' | '.join(map(str, totals.values()))} |")
    for method, found in recalled.items():
        print(
            f"| {method} | {' | '.join(f'{found[kind] / totals[kind]:.3f}' for kind in totals)} |"
        )
    print(f"\n{len(sizes)} handoffs of {min(sizes):,} to {max(sizes):,} bytes.")


if __name__ == "__main__":
    main()
