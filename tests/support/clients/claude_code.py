from tests.support.clients.base import DUMMY_KEY, Client
from tests.support.model import Step


class ClaudeCode(Client):
    name = "claude-code"
    shell_tool = "Bash"
    mcp_prefix = "mcp__memwiki__"

    def use(self, tool, **arguments):
        load = Step(tool="ToolSearch", arguments={"query": f"select:{self.mcp_prefix}{tool}"})
        return [load, *super().use(tool, **arguments)]

    def compact(self, session):
        self.ask("/compact", [], session=session)
        return self.ask("Go on.", [Step("I will.")], session=session)[-1]

    def invocation(self, prompt, model_url, start, yolo):
        env = {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_TMPDIR": self.env["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
        }
        # It refuses its own flag for skipping approvals to root, which a namespace makes us.
        start = [word for word in start if word != self.adapter.yolo_flag]
        return [*start, "-p", prompt, *(["--allowedTools", "Bash"] if yolo else [])], env
