"""The fuzzer's seeds, and every input with which it once broke a parser."""

from pathlib import Path

import pytest

from tests.fuzz.targets import TARGETS, seeds


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_and_finds_break_no_promise(name):
    finds = Path(__file__).with_name("finds").glob(f"{name}-*")
    inputs = seeds(name) + [path.read_bytes() for path in sorted(finds)]

    assert inputs
    for data in inputs:
        TARGETS[name](data)
