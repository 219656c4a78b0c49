"""A scripted model on loopback that speaks Anthropic's Messages and OpenAI's Responses API."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Step:
    """One answer of the model. Without a command to run, it ends the turn."""

    say: str = ""
    run: str = ""


def _messages_events(step, number):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    yield "message_start", {"message": {**message, "content": [], "usage": usage}}
    blocks = []
    if step.say:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": step.say}))
    if step.run:
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": "Bash", "input": {}}
        arguments = json.dumps({"command": step.run})
        blocks.append((call, {"type": "input_json_delta", "partial_json": arguments}))
    for index, (block, delta) in enumerate(blocks):
        yield "content_block_start", {"index": index, "content_block": block}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    reason = "tool_use" if step.run else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


def _responses_events(step, number):
    response = {"id": f"resp_{number}"}
    yield "response.created", {"response": response}
    if step.say:
        message = {
            "type": "message",
            "id": f"msg_{number}",
            "role": "assistant",
            "phase": "commentary" if step.run else "final_answer",
            "content": [{"type": "output_text", "text": step.say}],
        }
        yield "response.output_item.done", {"item": message}
    if step.run:
        # Codex's models reach the shell through one JavaScript tool.
        code = f"text(await tools.exec_command({json.dumps({'cmd': step.run})}));"
        call = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": "exec"}
        yield "response.output_item.done", {"item": {**call, "input": code}}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield "response.completed", {"response": {**response, "usage": usage}}


_APIS = {"/v1/messages": _messages_events, "/v1/responses": _responses_events}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = _APIS.get(urlsplit(self.path).path)
        if api is None:
            self.send_error(404)
            return
        step = self.server.answer(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, fields in api(step, len(self.server.requests)):
            data = json.dumps({"type": name, **fields})
            self.wfile.write(f"event: {name}\ndata: {data}\n\n".encode())

    def log_message(self, *_):
        pass


class Model(HTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.remaining = list(script)
        self.requests = []  # as JSON text, for searching

    def answer(self, request):
        if "messages" in request and not request.get("tools"):
            return Step("A title")  # Claude Code's side requests are no part of the script
        self.requests.append(json.dumps(request, ensure_ascii=False))
        return self.remaining.pop(0) if self.remaining else Step("The script has ended.")


@contextmanager
def scripted_model(script):
    with Model(script) as model:
        threading.Thread(target=model.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
