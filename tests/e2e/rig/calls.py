"""The same tool calls, as each host spells them. A file is one folder below the chat's directory."""

from tests.e2e.rig.wires import Call

# The tool that reads, the one that writes, and their argument for the file.
_FILE_TOOLS = {
    "dsh": ("read", "write", "file_path"),
    "claude-code": ("Read", "Write", "file_path"),
    "gemini": ("read_file", "write_file", "file_path"),
    "qwen": ("read_file", "write_file", "file_path"),
    "opencode": ("read", "write", "filePath"),
    "copilot": ("view", "create", "path"),
}


def shell(host, command):
    return {
        "dsh": Call("bash", {"command": command, "description": "Run it"}),
        "claude-code": Call("Bash", {"command": command}),
        "codex": Call("exec_command", {"cmd": command}),
        "gemini": Call("run_shell_command", {"command": command}),
        "qwen": Call("run_shell_command", {"command": command}),
        "opencode": Call("bash", {"command": command, "description": "Run it"}),
        "copilot": Call("bash", {"command": command, "description": "Run it"}),
    }[host.name]


def read(host, file):
    if host.name == "codex":
        return shell(host, f"sed -n 1,20p {file.parent.name}/{file.name}")
    reader, _, path = _FILE_TOOLS[host.name]
    return Call(reader, {path: str(file)})


def create(host, file, line="Hello"):
    if host.name == "codex":
        return patch(host, f"*** Add File: {file.parent.name}/{file.name}\n+{line}")
    _, writer, path = _FILE_TOOLS[host.name]
    return Call(writer, {path: str(file), "file_text" if host.name == "copilot" else "content": f"{line}\n"})


def edit(host, file, old, new):
    """Replace one line. Most hosts want the file read first."""
    if host.name == "codex":
        return patch(host, f"*** Update File: {file.parent.name}/{file.name}\n@@\n-{old}\n+{new}")
    if host.name == "opencode":
        return Call("edit", {"filePath": str(file), "oldString": old, "newString": new})
    if host.name == "copilot":
        return Call("edit", {"path": str(file), "old_str": old, "new_str": new})
    arguments = {"file_path": str(file), "old_string": old, "new_string": new}
    if host.name == "gemini":
        return Call("replace", arguments | {"instruction": "Change the line."})
    return Call("Edit" if host.name == "claude-code" else "edit", arguments)


def patch(host, changes):
    """OpenCode has this tool only with a GPT model."""
    text = f"*** Begin Patch\n{changes}\n*** End Patch"
    if host.name == "opencode":
        return Call("apply_patch", {"patchText": text})
    return shell(host, f"apply_patch <<'EOF'\n{text}\nEOF")


def delegate(host, task):
    arguments = {"description": "Look around", "prompt": task}
    return {
        "dsh": Call("subagent", arguments),
        "claude-code": Call("Agent", arguments | {"subagent_type": "general-purpose"}),
        "codex": Call("spawn_agent", {"message": task}),
        "gemini": Call("invoke_agent", {"agent_name": "generalist", "prompt": task}),
        "qwen": Call("agent", arguments | {"subagent_type": "general-purpose", "run_in_background": False}),
        "opencode": Call("task", arguments | {"subagent_type": "general"}),
        "copilot": Call("task", arguments | {"agent_type": "general-purpose", "name": "helper"}),
    }[host.name]
