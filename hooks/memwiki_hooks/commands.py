"""What a shell command is for, and which lines of its output are worth keeping."""

from __future__ import annotations

import re

from memwiki_hooks.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_CHECKERS = frozenset(
    "pytest py.test unittest tox nox mypy pyright ty ruff flake8 pylint lint-imports jest vitest "
    "mocha ava tsc eslint biome playwright cypress rspec rubocop phpunit phpstan golangci-lint "
    "staticcheck gotestsum ctest shellcheck bats swiftlint xcodebuild ninja".split()
)
_RUNNERS = frozenset(
    "npm pnpm yarn bun deno go cargo make just task mise mvn mvnw gradle gradlew dotnet swift mix "
    "rake rails bazel zig flutter dart composer sbt cmake hatch turbo nx manage.py artisan "
    "next vite pre-commit".split()
)
_CHECK_WORDS = frozenset(
    "test tests spec check checks lint vet build clippy typecheck verify compile analyze ci e2e "
    "nextest".split()
)
_SHELLS = ("sh", "bash", "zsh")
_WRAPPERS = frozenset(
    "sudo time timeout env nice xvfb-run uv uvx poetry pipenv pdm npx bunx bundle run exec "
    "python py php coverage".split()
).union(_SHELLS)
_CONTAINER_TOOLS = ("docker", "podman", "docker-compose")
_KEYWORDS = frozenset("if then else elif while until do ! {".split())
_OPTIONS_WITH_A_VALUE = frozenset(
    "--with --project --directory --extra --group --python --package --prefix --filter --workspace "
    "--cwd --dir --env --user --volume --workdir -C -pl".split()
)
_NOT_CHECKING = frozenset(
    "--version --help -h install uninstall add remove --collect-only --co".split()
)
_SIGNS_OF_TROUBLE = (
    "fail",
    "error",
    "panic",
    "assert",
    "not ok",
    "fatal",
    "exception",
    "✗",
    "✕",
    "×",
    "●",
)
_HEREDOC = r"""(?<![<\d])<<(-? ?["'\\]?)([A-Za-z_][\w.-]*)"""
_LONGEST_LINE = 240


def without_heredocs(command: str) -> str:
    """A here-document is a file's content, which is never stored."""
    if "<<" not in command:
        return command
    lines = (f"{line}\n…\n{end}" if end else line for line, _, end in with_heredocs(command))
    return "\n".join(lines)


def with_heredocs(command: str) -> Iterator[tuple[str, str, str]]:
    """Each line of a command, with the here-document that it opens and the word that ends that."""
    lines, at = command.split("\n"), 0
    stripped = [line.strip() for line in lines]
    last_use = {line: number for number, line in enumerate(stripped)}
    while at < len(lines):
        line, at = lines[at], at + 1
        opened = re.search(_HEREDOC, line) if "<<" in line else None
        is_closed = opened and last_use.get(opened[2], 0) >= at
        # `1 << bits` opens none. One that was cut short still looks like `<<EOF` or `<< 'end'`.
        if opened and (is_closed or opened[1] != " " or opened[2].isupper()):
            end = stripped.index(opened[2], at) if is_closed else len(lines)
            yield line, "\n".join(lines[at:end]), opened[2] if is_closed else ""
            at = end + 1
        else:
            yield line, "", ""


def simple_commands(command: str) -> list[list[str]]:
    """Split at pipes and list operators outside quotes. Words keep their quotes."""
    commands: list[list[str]] = [[]]
    word, quote = "", ""
    letters = iter(command.replace("\\\n", " ") + "\n")
    for letter in letters:
        if letter == "\\" and quote != "'":
            word += letter + next(letters, "")
        elif quote:
            word += letter
            quote = "" if letter == quote[-1] else quote
        elif letter == "#" and not word:
            next((skipped for skipped in letters if skipped == "\n"), None)
            commands.append([])
        elif letter in " \t\n;|()" or (letter == "&" and not word.endswith(">")):
            if word:
                commands[-1].append(word)
            if letter not in " \t":
                commands.append([])
            word = ""
        else:
            word += letter
            quote = "$'" if word.endswith("$'") else letter if letter in "'\"" else ""
    return [words for words in commands if words]


def checks_in(command: str) -> list[str]:
    """The test, lint and build runs in a command line, without its plumbing."""
    checks = []
    for words in simple_commands(command):
        first = next((at for at, word in enumerate(words) if word not in _KEYWORDS), 0)
        redirection = next((at for at, word in enumerate(words) if ">" in word[:2]), len(words))
        run = words[first:redirection]
        if len(run) == 3 and run[0].rpartition("/")[2] in _SHELLS and run[1] in ("-c", "-lc"):
            checks += checks_in(run[2].strip("'\""))
        elif _NOT_CHECKING.isdisjoint(run) and _is_check(run):
            checks.append(" ".join(run))
    return checks


def _is_check(words: list[str]) -> bool:
    operands = _operands(words)
    for at, word in enumerate(operands):
        program, rest = word.rpartition("/")[2], operands[at + 1 :]
        if program in _CHECKERS:
            return rest[:1] != ["format"] or "--check" in words
        if program == "node":
            return "--test" in words or any(map(_names_check, rest[:1]))
        if program in _RUNNERS:
            return _runs_check(program, rest)
        if program in _CONTAINER_TOOLS:
            return _checks_in_container(rest)
        if program.rstrip("0123456789.") not in _WRAPPERS:
            is_script = "/" in word or "." in program
            return is_script and _names_check(program)
    return False


def _operands(words: list[str]) -> list[str]:
    """The words that are no option, value of an option, assignment or number."""
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if before not in _OPTIONS_WITH_A_VALUE
        and not ("=" in word or word[0] in "-+" or word[0].isdigit())
    ]


def _checks_in_container(operands: list[str]) -> bool:
    # After the verb and any mounts comes the container's name, and then its command.
    verb, *rest = [word for word in operands if word != "compose" and ":/" not in word] or [""]
    return verb in ("run", "exec") and _is_check(rest[1:])


def _runs_check(runner: str, targets: list[str]) -> bool:
    if not targets:
        return runner == "make"
    if (runner, targets[0]) in (("go", "run"), ("cargo", "run"), ("npm", "ci")):
        return False
    return any(word in _CHECKERS or _names_check(word) for word in targets[:3] if "/" not in word)


def _names_check(name: str) -> bool:
    """Whether one of the words of `run_tests.sh`, `test:unit` or `testDebug` says so."""
    spaced = (
        f" {letter.lower()}" if letter.isupper() else letter if letter.isalnum() else " "
        for letter in name
    )
    return not _CHECK_WORDS.isdisjoint("".join(spaced).split())


def excerpt(output: str, trouble_lines: int, last_lines: int) -> str:
    """The first lines that report trouble, and the last lines, where summaries are."""
    lines = [line.rstrip() for line in output.split("\n") if line.strip(" \t=-_~^")]
    body, ending = lines[:-last_lines], lines[-last_lines:]
    lowered = output.lower()
    body = body if any(sign in lowered for sign in _SIGNS_OF_TROUBLE) else []
    trouble = [line for line in body if _reports_trouble(line.lower())][:trouble_lines]
    return "\n".join(clip(line, _LONGEST_LINE) for line in trouble + ending)


def _reports_trouble(line: str) -> bool:
    is_progress = line.lstrip().startswith(("=== run", "--- pass", "✓")) or " passed " in line
    return not is_progress and any(sign in line for sign in _SIGNS_OF_TROUBLE)
