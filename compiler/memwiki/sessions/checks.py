"""The last state of each test, lint and build run. Output decides: a pipe hides the status."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from memwiki.text.cutting import shorten
from memwiki_hooks.observation import Observation
from memwiki_hooks.text import one_line

State = Literal["passed", "failed", "unknown"]

_FAILED = re.compile(
    r"(?m)^[ \t]*(?:FAIL(?:ED|URES?)?\b|--- FAIL|panic:|not ok\b|[✗✕×] |npm (?:ERR!|error)"
    r"|error(?:\[\w+\]| TS\d+)?:|make.*\*\*\*|.*: command not found)"
    r"|(?<![\w.])[1-9]\d* (?:failed|failing|failures?|errors?\b(?! \(\d+ fixed, 0)|issues?:)"
    r"|^# fail [1-9]|BUILD FAIL|test result: FAILED|(?:Failures|Errors): [1-9]"
    r"|^\S+: No module named|^Would reformat|^[.sx]*F[.sxFE]* +\[ *\d+%\]"
)
_LOCATED = r"^\S+\.\w+:\d+:\d+: (?!warning|note)"  # how compilers and linters report a fault
# Passing tests log such lines too.
_SUSPECT = re.compile(rf"(?m)^[ \t]*(?:ERROR\b|Traceback )|: error[: ]|{_LOCATED}")
_PASSED = re.compile(
    r"(?m)^\s*(?:ok\s|OK\b|PASS\b|Success|All checks passed|# fail 0)|BUILD SUCCESS"
    r"|\b[1-9]\d* (?:passed|passing)|\b0 (?:failures|errors|issues)|test result: ok|✓ built"
)
_FAILING_TEST = re.compile(
    r"(?m)^\s*(?:(?:FAILED|ERROR) (\S+::\S+)|--- FAIL: (\S+)|(?:FAIL|ERROR): (\w+) \("
    r"|test (\S+) \.\.\. FAILED|(?:[✗✕×●]|not ok \d+ -) (.{3,80}?)(?: \(?\d+ ?ms\)?)?$)"
)
_TALLY = re.compile(r"\d+ (?:passed|failed|passing|failing|errors?|failures?|skipped|issues?)\b")
_REASON = re.compile(rf"(?i)assert|error|expected|panic|not found|no module|{_LOCATED}")
_TELLING_REASON = re.compile(
    rf"(?:Error|error|panic)\S*: (?!test failed|could not compile)|{_LOCATED}"
)
_FALSE_START = re.compile(
    r"(?i)(?:command|directory) not found|no such file|no tests ran|deselected in"
    r"|(?:unrecognized|unknown|unexpected) (?:argument|option|flag)|flag provided but not"
)
_STRICTER = re.compile(r"-race|--?(?:timeout|cover|cov|strict|tb)\b")
_NARROWING = re.compile(
    r"--?(?:[kmtpn]|r[a-zA-Z]{1,2}|run|lf|ff|test|lib|package|filter|grep|testNamePattern|short"
    r"|maxfail|bail|fail-?fast|exitfirst|deselect|ignore|skip|no-?\w+|color|durations|)(?:=|$)"
)
_CHANGES_FOLDER = re.compile(r"(?:^|[;&(] ?)cd ([^\s;&|]+)")
_MOST_NAMES = 3
_DOCUMENTS = (".md", ".rst", ".adoc")
_LONG_ARGUMENT = re.compile(r"""(['"])(\S{30})\S{20,}\1""")
_QUIET_FLAGS = frozenset("-q -qq -v -vv -x -s -xvs --quiet --verbose -count=1".split())


@dataclass(frozen=True)
class Check:
    command: str
    state: State
    detail: str
    outdated: bool  # files were edited after it ran


def last_checks(calls: Iterable[Observation], root: str) -> list[Check]:
    """Newest first. A passing run also answers for earlier, narrower runs of the same program."""
    runs: dict[frozenset[str], tuple[Observation, int]] = {}
    edits = 0
    for call in calls:
        if call.get("action") == "edit" and call.get("ok", True):
            edits += not all(path.endswith(_DOCUMENTS) for path in call.get("files", []))
        if "checks" in call:
            words = _words(" ".join(call["checks"]), root) | {f"cd {_folder(call, root)}"}
            has_outcome = "ok" in call or call.get("output")
            if has_outcome or words not in runs:
                runs.pop(words, None)
                runs[words] = call, edits
    checks: list[Check] = []
    covered: list[frozenset[str]] = []
    for words, (call, edits_before) in list(reversed(runs.items()))[:40]:
        state, outdated = state_of(call), edits_before < edits
        is_false_start = _FALSE_START.search(call.get("output", "")) and state == "failed"
        is_answered = any(
            _covers(scope, words) or (is_false_start and len(scope & words) > 1)
            for scope in covered
        )
        if state == "passed":
            where = {f"cd {_folder(call, root)}"}
            covered += [_scope(_words(check, root)) | where for check in call["checks"]]
        if not (is_answered or (outdated and state != "failed" and len(checks) > 1)):
            command = " && ".join(call["checks"]).replace(f"{root}/", "")
            command = shorten(_LONG_ARGUMENT.sub(r"\1\2…\1", command), 150)
            command = f"cd {folder} && {command}" if (folder := _folder(call, root)) else command
            checks.append(Check(command, state, _detail(call, state), outdated))
    return checks


def state_of(call: Observation) -> State:
    output = call.get("output", "")
    if _FAILED.search(output) or (_SUSPECT.search(output) and not _PASSED.search(output)):
        return "failed"
    # The status is that of the last command, which need not be the check.
    after_check = call.get("command", "").rpartition(call["checks"][-1])[2]
    owns_status = not re.search(r"[|;\n]|&&", after_check)
    if call.get("ok") is False and (owns_status or not _PASSED.search(output)):
        return "failed"
    if _PASSED.search(output) or (call.get("ok") and not re.search(r"[|;\n]", after_check)):
        return "passed"
    return "unknown"


def _words(command: str, root: str) -> frozenset[str]:
    return frozenset(command.replace(f"{root}/", "").split()) - _QUIET_FLAGS


def _folder(call: Observation, root: str) -> str:
    """Where a command went before its check, if that is not the project's root."""
    before = call.get("command", "").partition(call["checks"][0])[0]
    folder = "".join(_CHANGES_FOLDER.findall(before)[-1:]).strip("'\"").rstrip("/")
    return "" if folder in (root, ".") else folder.removeprefix(f"{root}/")


def _scope(words: frozenset[str]) -> frozenset[str]:
    """The words that limit what a run covers. Only for Go is `.` less than everything."""
    everything = ("./...",) if "go" in words else ("./...", ".")
    return frozenset(it for it in words if it not in everything and not _STRICTER.match(it))


def _covers(scope: frozenset[str], words: frozenset[str]) -> bool:
    """Whether a run of `words` tries only what one of `scope` does."""

    def is_within(limit: str) -> bool:
        path = limit.removesuffix("...").rstrip("/")
        is_below = any(word.startswith((f"{path}/", f"{path}::")) for word in words)
        return limit in words or (is_below and limit != "." and not limit.startswith("cd "))

    flags = (word for word in _scope(words) - scope if word.startswith("-"))
    return all(map(is_within, scope)) and all(map(_NARROWING.match, flags))


def _failing_tests(call: Observation) -> list[str]:
    return list(dict.fromkeys(map("".join, _FAILING_TEST.findall(call.get("output", "")))))


def _detail(call: Observation, state: State) -> str:
    output = call.get("output", "")
    lines = output.split("\n")
    tallies = next(filter(None, map(_TALLY.findall, reversed(lines))), [])
    parts = [", ".join(tally for tally in tallies if not tally.startswith("0 "))]
    if state == "failed":
        names = _failing_tests(call)
        more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
        parts.append(", ".join(f"`{name}`" for name in names[:_MOST_NAMES]) + more)
        if reason := _reason(lines, is_explained=bool(names or tallies)):
            plain = one_line(reason.replace("`", "'")).removeprefix("E ").strip("= ")
            parts.append(f"`{shorten(plain, 120)}`")
    return "; ".join(filter(None, parts))


def _reason(lines: list[str], *, is_explained: bool) -> str:
    """The line that best says why a check failed."""
    reasons = [line for line in lines if _REASON.search(line) and not _FAILING_TEST.match(line)]
    last = [] if is_explained else [it for it in lines[-1:] if " " in it and not _PASSED.match(it)]
    return next(chain(filter(_TELLING_REASON.search, reasons), reasons, last), "")
