"""The same tool calls, as each host spells them. A file is one folder below the chat's directory."""

from tests.e2e.rig.wires import Call


def shell(host, command):
    return {
        "dsh": Call("bash", {"command": command, "description": "Run it"}),
        "claude-code": Call("Bash", {"command": command}),
        "codex": Call("exec_command", {"cmd": command}),
    }[host.name]


def read(host, file):
    if host.name == "codex":
        return shell(host, f"sed -n 1,20p {file.parent.name}/{file.name}")
    return Call("read" if host.name == "dsh" else "Read", {"file_path": str(file)})


def create(host, file):
    if host.name == "codex":
        patch = f"*** Begin Patch\n*** Add File: {file.parent.name}/{file.name}\n+Hello\n*** End Patch"
        return shell(host, f"apply_patch <<'EOF'\n{patch}\nEOF")
    return Call("write" if host.name == "dsh" else "Write", {"file_path": str(file), "content": "Hello\n"})


def delegate(host, task):
    arguments = {"description": "Look around", "prompt": task}
    return {
        "dsh": Call("subagent", arguments),
        "claude-code": Call("Agent", arguments | {"subagent_type": "general-purpose"}),
        "codex": Call("spawn_agent", {"message": task}),
    }[host.name]
