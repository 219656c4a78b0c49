"""What a command did with git: commits and their messages, a push, a pull request."""

from __future__ import annotations

import os
import re

from memwiki_hooks.commands import simple_commands, with_heredocs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Observation

_RECEIPT = r"(?m)^\[([^\]\n]{1,200}) ([0-9a-f]{7,40})\] (.+)"
_COMPLAINT = r"(?m)^(?:error|fatal): |\[(?:remote )?rejected\]|nothing to commit|no changes added"
_MOST_COMMITS = 10


def git_work(command: str, output: str, folder: str, *, has_failed: bool) -> Observation:
    """The fields for an observation, not yet redacted. `folder` is where it began, if known."""
    documents: list[str] = []
    work: Observation = {}
    has_worked = not (has_failed or re.search(_COMPLAINT, output))
    for words in simple_commands(_with_placeholders(command, documents)):
        while len(words) > 1 and re.match(r"\w+=|(?:then|do|env|command)$", words[0]):
            del words[0]
        if words[0] == "cd" and words[1:]:
            folder = os.path.join(folder, _unquoted(words[1], documents))
        elif words[0] == "git":
            where, verb, arguments = _git_call(words, folder)
            if verb == "push":
                work["pushed"] = has_worked and "--dry-run" not in arguments
            elif verb in ("commit", "revert", "cherry-pick"):
                work["folder"] = where
                work.setdefault("messages", []).append(_message(arguments, documents))
        elif words[:2] == ["gh", "pr"] and words[2:3] in (["create"], ["edit"]):
            url = re.search(r"https?://\S+/pull/\d+", output)
            title = _values(words, documents, "-t", "--title")
            body = _values(words, documents, "-b", "--body", "-F", "--body-file")
            if (url or has_worked) and (title or body or words[2] == "create"):
                work["folder"] = folder
                work["pull_request"] = {"title": title, "body": body, "url": url[0] if url else ""}
    if "messages" in work:
        receipts = re.findall(_RECEIPT, output)[-_MOST_COMMITS:]
        if receipts:
            work["commits"] = [f"{commit} {subject}" for _, commit, subject in receipts]
            work["branch"] = (
                receipts[-1][0].removesuffix(" (root-commit)").replace("detached HEAD", "")
            )
        # With --quiet there is no receipt.
        messages = filter(None, work["messages"]) if receipts or has_worked else ()
        work["messages"] = list(messages)[-_MOST_COMMITS:]
    return {key: value for key, value in work.items() if value}  # type: ignore[return-value]


def _with_placeholders(command: str, documents: list[str]) -> str:
    """Move the here-documents into `documents`, and leave `<<@number` in their place."""
    lines = []
    for line, document, end in with_heredocs(command):
        opener = rf"""<<-? ?["'\\]?{re.escape(end)}["']?"""
        lines.append(re.sub(opener, f"<<@{len(documents)}", line, count=1) if end else line)
        documents.append(document)
    return "\n".join(lines)


def _git_call(words: list[str], folder: str) -> tuple[str, str, list[str]]:
    """The folder that a git command acts on, its verb, and the verb's arguments."""
    at = 1
    while at + 1 < len(words) and words[at].startswith("-"):
        if words[at] == "-C":
            folder = os.path.join(folder, _unquoted(words[at + 1], []))
        at += 2 if words[at] in ("-C", "-c") else 1
    return folder, "".join(words[at : at + 1]), words[at + 1 :]


def _message(arguments: list[str], documents: list[str]) -> str:
    short = [word for word in arguments if re.fullmatch("-[aqsnS]*[mF]", word)]
    return _values(arguments, documents, "--message", "--file", *short)


def _values(words: list[str], documents: list[str], *options: str) -> str:
    """The texts given to these options, as paragraphs. A file's name gives none."""
    texts = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        option, is_joined, value = word.partition("=")
        if option in options and option.endswith(("F", "file")):
            texts += [_unquoted(other, documents) for other in words if other.startswith("<<@")]
        elif option in options:
            texts.append(_unquoted(value if is_joined else following, documents))
    return "\n\n".join(filter(None, texts)).strip()


def _unquoted(word: str, documents: list[str]) -> str:
    if (placeholder := re.search(r"<<@(\d{1,6})", word)) and int(placeholder[1]) < len(documents):
        return documents[int(placeholder[1])]
    if word.startswith("$'"):
        return word[2:-1].replace("\\n", "\n").replace("\\'", "'")
    from shlex import split

    try:
        text = "".join(split(word))
    except ValueError:  # a quote that never ends
        return ""
    return text.replace("\\`", "`") if word.startswith('"') else os.path.expanduser(text)
