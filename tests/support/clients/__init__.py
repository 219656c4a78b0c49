"""The real agents, each run headless against a scripted model."""

from tests.support.clients.claude_code import ClaudeCode
from tests.support.clients.codex import Codex
from tests.support.clients.further import Cline, Droid, Grok, KimiCode
from tests.support.clients.others import Copilot, GeminiCli, OpenCode, Pi, QwenCode

CLIENTS = [ClaudeCode, Codex, GeminiCli, OpenCode, QwenCode, Copilot, Pi]
FURTHER_CLIENTS = [KimiCode, Grok, Droid, Cline]
CLAUDE, CODEX = ClaudeCode.program(), Codex.program()
PROGRAMS = [client.program() for client in CLIENTS]
