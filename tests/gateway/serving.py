"""A real gateway on loopback, and the clients that talk to it."""

import asyncio
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memwiki.core.config import load_config
from memwiki.core.home import Home
from memwiki.gateway.server import listening
from tests.support.processes import eventually
from tests.support.sessions import run


@contextmanager
def gateway(port=0, **options):
    """Gives a client for a gateway that runs in a thread."""
    home = Home.open()
    with listening(home, load_config(home), "127.0.0.1", port, **options) as served:
        thread = threading.Thread(target=served.run)
        thread.start()
        try:
            eventually(lambda: served.server.started)
            with Visitor(served.url) as visitor:
                yield visitor
        finally:
            served.server.should_exit = True
            thread.join()


@contextmanager
def gateway_process(*options):
    """Gives the process of `memwiki serve`, and its address."""
    command = [sys.executable, "-m", "memwiki", "serve", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[1].rstrip("/")
        finally:
            process.terminate()


class Visitor(httpx2.Client):
    def __init__(self, url, verify=False):
        super().__init__(base_url=url, timeout=60, verify=verify)
        self.url, self._verify = url, verify

    def use(self, token):
        self.headers["Authorization"] = f"Bearer {token}"
        return self

    def api(self, route, status=200, **parameters):
        response = self.get(f"/api/v1/{route}", params=parameters)
        assert response.status_code == status, response.text
        return response.json()

    def paths(self, route, **parameters):
        return [item["path"] for item in self.api(route, **parameters)["items"]]

    def mcp(self, talk, auth=None, **options):
        """Run `talk` with the MCP SDK's client."""
        headers = {name: it for name, it in self.headers.items() if name == "authorization"}

        async def session():
            http = httpx2.AsyncClient(headers=headers, auth=auth, timeout=60, verify=self._verify)
            transport = streamable_http_client(f"{self.url}/mcp", http_client=http)
            async with http, Client(transport, **options) as client:
                return await talk(client)

        return asyncio.run(session())

    def tool(self, name, *, fails=False, **arguments):
        result = self.mcp(lambda client: client.call_tool(name, arguments))
        assert result.is_error == fails, result.content
        return result.content[0].text

    def tools(self):
        return [tool.name for tool in self.mcp(lambda client: client.list_tools()).tools]


def token(name, *options):
    return run("token", "create", name, "--operator", "dev", *options).strip()


def write(project, path, body, *options):
    return run("write-page", "--project", project, "--path", path, "--body", body, *options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
