"""A scripted model on loopback that speaks the APIs of Anthropic, OpenAI and Google."""

import json
import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

SUMMARY = "<state_snapshot>The work so far, in short.</state_snapshot>"
_ASKING_FOR_A_SUMMARY = (
    "CRITICAL: Respond with TEXT ONLY",
    "CONTEXT CHECKPOINT COMPACTION",
    "Please create a detailed summary of the conversation so far",
)


@dataclass(frozen=True)
class Step:
    """One answer of the model. Without a tool to call, it ends the turn."""

    say: str = ""
    run: str = ""  # a command, which the client turns into a call of its own shell tool
    tool: str = ""
    arguments: dict = field(default_factory=dict)
    tokens: int = 100  # how full the context is said to be


def _messages_events(step, name):
    usage = {"input_tokens": step.tokens, "output_tokens": 10}
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    blocks = []
    if step.say:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": step.say}))
    if step.tool:
        call = {"type": "tool_use", "id": f"toolu_{name}", "name": step.tool, "input": {}}
        arguments = json.dumps(step.arguments)
        blocks.append((call, {"type": "input_json_delta", "partial_json": arguments}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if step.tool else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _responses_events(step, name):
    response = {"id": f"resp_{name}"}
    yield {"type": "response.created", "response": response}
    if step.say:
        message = {
            "type": "message",
            "id": f"msg_{name}",
            "role": "assistant",
            "phase": "commentary" if step.tool else "final_answer",
            "content": [{"type": "output_text", "text": step.say}],
        }
        yield {"type": "response.output_item.done", "item": message}
    if step.tool:
        # Codex's models reach every tool through one that runs JavaScript.
        code = f"text(await tools.{step.tool}({json.dumps(step.arguments)}));"
        call = {"type": "custom_tool_call", "call_id": f"call_{name}", "name": "exec"}
        yield {"type": "response.output_item.done", "item": {**call, "input": code}}
    usage = {"input_tokens": step.tokens, "output_tokens": 10, "total_tokens": step.tokens + 10}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def _chat_events(step, name, key="delta"):
    message = {"role": "assistant", "content": step.say}
    if step.tool:
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{name}", "type": "function", "function": function}
        message["tool_calls"] = [call]
    choice = {"index": 0, key: message, "finish_reason": "tool_calls" if step.tool else "stop"}
    usage = {"prompt_tokens": step.tokens, "completion_tokens": 10}
    usage["total_tokens"] = step.tokens + 10
    header = {"id": f"chat_{name}", "object": "chat.completion.chunk", "created": 1}
    yield {**header, "model": "scripted", "choices": [choice], "usage": usage}


def _gemini_events(step, name):
    parts = [{"text": step.say}] if step.say else []
    if step.tool:
        parts.append({"functionCall": {"name": step.tool, "args": step.arguments}})
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP", "index": 0}
    usage = {"promptTokenCount": step.tokens, "totalTokenCount": step.tokens + 10}
    yield {"candidates": [candidate], "usageMetadata": usage}


_APIS = {
    "/messages": _messages_events,
    "/responses": _responses_events,
    "/chat/completions": _chat_events,
    "Content": _gemini_events,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = urlsplit(self.path).path
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        step, name = self.server.answer(request), uuid.uuid4().hex[:12]
        if api is _chat_events and not request.get("stream"):
            self._send("application/json", json.dumps(next(api(step, name, "message"))))
        elif path.endswith(":generateContent"):
            self._send("application/json", json.dumps(next(api(step, name))))
        else:
            end = "data: [DONE]\n\n" if api is _chat_events else ""
            self._send("text/event-stream", "".join(map(_framed, api(step, name))) + end)

    def _send(self, content_type, body):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _framed(event):
    label = f"event: {event['type']}\n" if "type" in event else ""
    return f"{label}data: {json.dumps(event)}\n\n"


class Model(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.remaining = list(script)
        self.requests = []  # as JSON text, for searching

    def answer(self, request):
        text = json.dumps(request, ensure_ascii=False)
        tools = json.dumps(request.get("tools") or "")
        has_tools = "input" in request or (tools != '""' and "session_title" not in tools)
        if not has_tools or any(words in text for words in _ASKING_FOR_A_SUMMARY):
            # No part of the script. Qwen Code takes the tokens as what the summary saves.
            return Step(SUMMARY, tokens=50_000)
        self.requests.append(text)
        return self.remaining.pop(0) if self.remaining else Step("The script has ended.")


@contextmanager
def scripted_model(script):
    with Model(script) as model:
        threading.Thread(target=model.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
