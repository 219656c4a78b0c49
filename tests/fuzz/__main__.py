"""Fuzz one parser with atheris (`pip install atheris`).

    python -m tests.fuzz TARGET [SECONDS]

An input that fails is saved in tests/fuzz/finds/, where the tests replay it from then on.
"""

import json
import random
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["memwiki", "memwiki_hooks"]):
    from tests.benchmarks.scratch import scratch_home
    from tests.fuzz.targets import TARGETS, seeds

ODD_VALUES = [
    None,
    True,
    -1,
    1e400,
    10**30,
    "",
    " ",
    "\ud83d",
    "\0",
    "../x",
    "`",
    [],
    [[]],
    [None],
    {},
]


def mutate(data, most, seed):
    """Half of the time, keep a line valid JSON and give one of its values another type."""
    chance, lines = random.Random(seed), data.split(b"\n")
    at = chance.randrange(len(lines))
    start = lines[at].find(b"{")
    try:
        top = node = json.loads(lines[at][start:]) if chance.random() < 0.5 else None
    except (ValueError, RecursionError):
        top = node = None
    while node and isinstance(node, dict | list):
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list)) or chance.random() < 0.3:
            node[key] = chance.choice(ODD_VALUES)
            lines[at] = lines[at][:start] + json.dumps(top).encode()
            return b"\n".join(lines)[:most]
        node = node[key]
    return atheris.Mutate(data, most)


def main(name, seconds="60"):
    finds = Path(__file__).with_name("finds")
    with scratch_home() as home:
        (corpus := home.root.parent / "corpus").mkdir()
        for number, seed in enumerate(seeds(name)):
            (corpus / str(number)).write_bytes(seed)
        options = [f"-max_total_time={seconds}", "-timeout=5", f"-artifact_prefix={finds}/{name}-"]
        atheris.Setup([sys.argv[0], str(corpus), *options], TARGETS[name], custom_mutator=mutate)
        atheris.Fuzz()


main(*sys.argv[1:])
