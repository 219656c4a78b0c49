"""Search quality on conversations in LoCoMo's format.

    python -m tests.benchmarks.retrieval FILE.json [MODEL_FOLDER]

Each conversation is a project and each of its sessions a note. The queries are the questions of
categories 1 to 4 that have evidence, and a note is right if the evidence lies in it. With the
folder of an embedding model, the queries are asked once more with vector search on.
"""

import json
import re
import sys
from pathlib import Path

from memwiki.core.config import save_settings
from tests.benchmarks.scratch import scratch_home
from tests.support.sessions import run


def notes(conversation):
    for key, turns in conversation.items():
        if re.fullmatch(r"session_\d+", key):
            paragraphs = [f"# {conversation[f'{key}_date_time']}"]
            for turn in turns:
                image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                paragraphs.append(f"{turn['speaker']}: {turn['text']}{image}")
            yield f"notes/{key}.md", "\n\n".join(paragraphs)


def questions(sample):
    for item in sample["qa"]:
        numbers = re.findall(r"D(\d+):", " ".join(item.get("evidence", [])))
        if item["category"] in (1, 2, 3, 4) and numbers:
            yield " ".join(item["question"].split()), {f"notes/session_{n}.md" for n in numbers}


def report(label, ranks):
    hit_1, hit_5 = (sum(0 < rank <= most for rank in ranks) / len(ranks) for most in (1, 5))
    reciprocal = sum(1 / rank for rank in ranks if rank) / len(ranks)
    print(
        f"{label}: {len(ranks)} queries, hit@1 {hit_1:.3f}, hit@5 {hit_5:.3f}, MRR {reciprocal:.3f}"
    )


def ask_all(samples):
    every_rank = []
    for number, sample in enumerate(samples):
        asked = list(questions(sample))
        command = ["search", "-", "--json", "--limit", "20"]
        stdin = "".join(f"{question}\n" for question, _ in asked)
        output = run(*command, "--project", f"talk-{number}", stdin=stdin)
        ranks = [
            next((rank for rank, it in enumerate(json.loads(line), 1) if it["path"] in right), 0)
            for line, (_, right) in zip(output.splitlines(), asked, strict=True)
        ]
        report(f"conversation {number + 1}", ranks)
        every_rank += ranks
    report("all", every_rank)


def main():
    samples = json.loads(Path(sys.argv[1]).read_text("utf-8"))
    with scratch_home() as home:
        for number, sample in enumerate(samples):
            for path, text in notes(sample["conversation"]):
                run("write-page", "--project", f"talk-{number}", "--path", path, "--body", text)
        ask_all(samples)
        if sys.argv[2:]:
            model = str(Path(sys.argv[2]).resolve())
            save_settings(home, "vectors", {"enabled": True, "model": model})
            run("compile", "--no-site")
            print("With vectors:")
            ask_all(samples)


if __name__ == "__main__":
    main()
