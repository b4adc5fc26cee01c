import json
import subprocess

import pytest

from tests.support import SCRIPTS

CLIENT = {"name": "test", "version": "0"}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}
HANDSHAKE = {"protocolVersion": "2025-06-18", "clientInfo": CLIENT, "capabilities": {}}


@pytest.fixture
def ask(brain, project):
    """Send one request to a running server, and return its reply."""
    brain.remember("Herons nest here")
    command = [SCRIPTS / "mdbrain", "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=project) as server:

        def send(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())

        yield send
    assert server.returncode == 0


@pytest.mark.parametrize("gives_up", [True, False])
def test_either_protocol_may_follow_a_probe(ask, gives_up):
    assert "2026-07-28" in ask("server/discover", _meta=ENVELOPE)["result"]["supportedVersions"]
    if gives_up:
        assert ask("initialize", **HANDSHAKE)["result"]["protocolVersion"] == "2025-06-18"
    envelope = {} if gives_up else {"_meta": ENVELOPE}
    assert "Herons nest here" in ask("tools/call", name="brain_list", **envelope)["result"]["content"][0]["text"]


def test_only_a_tool_that_is_not_there_is_an_error_of_the_protocol(ask):
    ask("initialize", **HANDSHAKE)
    for name in ("brain_recall", "", "brain_export"):
        assert ask("tools/call", name=name)["error"]["code"] == -32602
    assert ask("tools/call", name="brain_read", arguments={})["result"]["isError"]
    event = ask("tools/call", name="brain_event", arguments={"hook_event_name": "MdbrainCheck"})
    assert "data_dir" in event["result"]["content"][0]["text"]
