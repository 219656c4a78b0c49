import pytest

from memwiki.llm.tasks.grounding import Ground
from memwiki.sessions.facts import Check

RECORD = "Edited `src/updates.py`. Ran `npm test -- --ci`: 12 passed. Committed `4be91c7` Add it."


def ground(*states):
    return Ground(RECORD, [Check("npm test", state, "", False) for state in states])


@pytest.mark.parametrize(
    "statement",
    [
        "It is in src/updates.py.",
        "See `updates.py`, e.g. its first half and/or version 1.2.",
        "Committed as `4be91c7`.",
        "Run npm test again.",
        "12 tests ran.",
        "Check with:\n```sh\n$ npm test -- --ci\n```",
    ],
)
def test_names_in_the_record_are_kept(statement):
    assert ground().has_names_of(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "It is in dates.py.",
        "It is in lib/updates.py.",
        "Look below /etc/shop/keys for it.",
        "Call `reset_all()`.",
        "Committed as 4be91c8.",
        "Then npm publish the lot.",
        "Run make deploy.",
        "13 tests ran.",
        "Check with:\n```sh\nnpm test -- --ci\nshred everything\n```",
    ],
)
def test_other_names_are_not(statement):
    assert not ground().has_names_of(statement)


@pytest.mark.parametrize(
    ("statement", "states", "holds"),
    [
        ("The tests pass.", ["passed"], True),
        ("The tests pass.", [], False),
        ("The tests pass.", ["unknown"], False),
        ("The suite is green.", ["passed", "failed"], False),
        ("The tests ran with no failures.", ["failed"], False),
        ("The tests do not pass yet.", ["failed"], True),
        ("The build fails.", ["passed"], False),
        ("The latest option is passed through.", [], True),
    ],
)
def test_results_must_be_those_of_the_last_runs(statement, states, holds):
    assert ground(*states).has_results_of(statement) == holds
