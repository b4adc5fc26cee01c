"""Changes a memory file by replacing only the bytes of what changed.

Comments, key order, quoting, line endings and a byte-order mark all stay. Each edit is read back, and
refused unless exactly the named fields differ.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler

from mdbrain.errors import InputError, Said
from mdbrain.memory.header import LOADER, Parts, mask_bare_values, read_header, split

# None removes a field.
Field = str | bool | float | list[str] | dict[str, object] | list[dict[str, object]] | None

_PLAIN = r"[^\W\d_][\w ./-]*(?<! )|\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\dZ)?"
_YAML_WORDS = frozenset({"true", "false", "yes", "no", "on", "off", "null", "y", "n"})


class _NewHeader(YAMLHandler):
    """Spells each value as an edit would. PyYAML's dumper would fold long values and escape emoji."""

    def export(self, metadata: Mapping[str, Any], **kwargs: object) -> str:
        return "\n".join(f"{name}: {_yaml(value)}" for name, value in metadata.items() if value is not None)


def new_file(fields: Mapping[str, Field], text: str) -> bytes:
    # The text is added afterwards, as `dumps` would put a blank line before it and strip its end.
    post = frontmatter.Post("")
    post.metadata.update(fields)
    return f"{frontmatter.dumps(post, _NewHeader())}\n{text}\n".encode()


def edit_file(
    path: str, data: bytes, fields: Mapping[str, Field], *, text: str | None = None, append: bool = False
) -> bytes:
    """Return the file with these fields set, and its text replaced or added to."""
    parts = split(data.decode("utf-8"))
    before = read_header(parts)
    if before.problem:
        raise InputError(
            Said(
                "{file} line {line}: {reason}, so the file was left alone.",
                file=path,
                line=before.line,
                reason=before.problem,
            ),
            Said('Fix that line in an editor; a value that contains ": " needs quotes around it.'),
        )
    spelled = {name.lower(): name for name in before.fields}
    changes = {spelled.get(name, name): value for name, value in fields.items() if value is not None or name in spelled}
    if changes:
        parts = _set_fields(parts, changes)
    if text is not None:
        parts = _set_text(parts, text, append)
    edited = parts.opening + parts.header + parts.closing + parts.body
    after = read_header(split(edited))
    expected = {**before.fields, **{name: _as_read(value, parts) for name, value in changes.items()}}
    if after.problem or _comparable(after.fields) != _comparable(expected):
        raise InputError(
            Said(
                "{file}: the header is laid out in a way that cannot be changed safely, so the file was left alone.",
                file=path,
            ),
            Said("Write it as one `name: value` a line, or make the change in an editor."),
        )
    return edited.encode()


def _as_read(value: object, parts: Parts) -> object:
    if isinstance(value, dict):
        return {name: _as_read(item, parts) for name, item in value.items()}
    if isinstance(value, list):
        return [_as_read(item, parts) for item in value]
    return str(value).lower() if isinstance(value, bool | float) and not parts.is_toml else value


def _comparable(fields: Mapping[str, object]) -> dict[str, str]:
    return {name: repr(value) for name, value in fields.items() if value is not None}


def _set_text(parts: Parts, text: str, append: bool) -> Parts:
    newline = parts.newline
    if append:
        kept = parts.body + (newline if parts.body and not parts.body.endswith(("\n", "\r")) else "")
    else:
        kept = parts.body[: len(parts.body) - len(parts.body.lstrip("\r\n"))]
    closing = parts.closing and parts.closing.rstrip("\r\n") + newline
    return replace(parts, closing=closing, body=kept + text.replace("\n", newline) + newline)


def _set_fields(parts: Parts, changes: Mapping[str, Field]) -> Parts:
    newline = parts.newline
    if not parts.closing:
        parts = replace(parts, opening=f"{parts.opening}---{newline}", closing=f"---{newline}")
    if parts.is_toml:
        return replace(parts, header=_set_toml(parts.header, changes, newline))
    header = parts.header
    for name, value in changes.items():
        try:
            header = _set_yaml(header, name, value, newline)
        except yaml.YAMLError:
            break  # an earlier field broke an odd layout, which reading the result back reports
    return replace(parts, header=header)


def _set_yaml(header: str, name: str, value: Field, newline: str) -> str:
    root = yaml.compose(mask_bare_values(header)[0], Loader=LOADER)
    for key, node in root.value if root else ():
        if key.value != name:
            continue
        end = len(header[: value_end(node)].rstrip())
        rest = re.compile(r"([^\r\n]*)(?:\r\n?|\n)?").match(header, end)
        assert rest
        if value is None:
            return header[: key.start_mark.index - key.start_mark.column] + header[rest.end() :]
        if re.match(r"\s*#\S| # ", rest[1]) and name.lower() in ("description", "tags", "invalid_reason"):
            end = rest.end(1)  # what follows was read as part of the value
        colon = header.index(":", key.end_mark.index)
        return f"{header[: colon + 1]} {_yaml(value)}{header[end:]}"
    indent = " " * root.start_mark.column if root else ""
    return header if value is None else f"{header}{indent}{name}: {_yaml(value)}{newline}"


def value_end(node: yaml.Node) -> int:
    """Return where a value stops. A block's own end mark runs on over the comments after it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
        last = node.value[-1]
        return value_end(last[1] if isinstance(node, yaml.MappingNode) else last)
    return int(node.end_mark.index)


def _yaml(value: object) -> str:
    if isinstance(value, bool | int | float):
        return str(value).lower()
    if isinstance(value, list):
        return f"[{', '.join(_yaml(item) for item in value)}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_yaml(name)}: {_yaml(item)}' for name, item in value.items())}}}"
    value = str(value)
    if re.fullmatch(_PLAIN, value) and value.lower() not in _YAML_WORDS:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _set_toml(header: str, changes: Mapping[str, Field], newline: str) -> str:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        document = tomlkit.parse(header.replace(newline, "\n"))
        for name, value in changes.items():
            if value is None:
                del document[name]
            else:
                document[name] = value
    except TOMLKitError:
        return header  # it is stricter than the reader, and reading the result back reports the missing change
    return tomlkit.dumps(document).replace("\n", newline)
