"""A memory's `guard`: which tool calls break its rule. A wrong guard is worse than none, so each is checked here."""

import re
from collections.abc import Callable, Mapping, Sequence

import yaml

from mdbrain.errors import InputError, Said
from mdbrain.memory.header import LOADER
from mdbrain.text.globs import as_pattern, glob_fault, read_globs
from mdbrain.text.shell.commands import Command
from mdbrain.text.shell.patterns import Pattern

# One guard, by key. Each value is a list, but for `strict`, which is True or absent.
Guard = dict[str, list[str] | bool]

_LISTS = ("run", "edit", "read", "text", "after", "branch")
_MAX_GUARDS = 20
_MAX_VALUES = 50
_MAX_VALUE_CHARS = 300
_MAX_YAML_CHARS = 10_000
_EXAMPLE = Said("Write it as in `run: git push --force`. Its keys are run, edit, read, text, after, branch and strict.")
# A guard that stops most of one of these would stop nearly all work.
_USUAL_COMMANDS = ("ls -la", "git status", "make test", "python main.py", "cat notes.txt", "grep -rn name src")
_USUAL_FILES = ("README.md", "src/main.py", "docs/guide.txt", "package.json", "lib/app/index.ts")
_USUAL_LINES = ("import os", "    return total;", "# Usage", "const a = 1", "See the guide.", "}")
# An expression that backtracks shows it on a long run of one character that ends in another.
_TRYING_LINES = tuple(char * 2000 + "\x01" for char in "a1 x")
_TRYING_S = 0.1


def parse_guards(typed: str) -> list[Guard]:
    """Return the guards of some YAML, which may begin with `guard:`. An empty text has none."""
    if len(typed) > _MAX_YAML_CHARS:
        raise InputError(
            Said("The {field} is over the limit of {limit} characters.", field="guard", limit=_MAX_YAML_CHARS),
            Said("Shorten it."),
        )
    # People leave out the quotes that YAML wants around a glob such as *.lock.
    quoted = re.sub(
        r"(?m)((?:^[ \t]*-|\b(?:edit|read|branch):|[\[,])[ \t]*)([*!](?:\{[^{}\s]*\}|[^\s,\]}])*)", r'\1"\2"', typed
    )
    for source in (typed, quoted):
        try:
            if not any(
                isinstance(token, yaml.AliasToken | yaml.TagToken) for token in yaml.scan(source, Loader=LOADER)
            ):
                value = yaml.load(source, Loader=LOADER)
                return read_guards(value["guard"] if isinstance(value, dict) and set(value) == {"guard"} else value)
        except (yaml.YAMLError, RecursionError):
            continue
    raise InputError(Said("The guard is not valid YAML."), _EXAMPLE)


def read_guards(value: object) -> list[Guard]:
    """Return the guards of a header's value, which is one mapping or a list of them."""
    items = value if isinstance(value, list) else [value] if value else []
    if len(items) > _MAX_GUARDS:
        raise InputError(Said("A memory may have at most {limit} guards.", limit=_MAX_GUARDS), Said("Split the rule."))
    return [_read_guard(item) for item in items]


def _read_guard(item: object) -> Guard:
    if not isinstance(item, Mapping):
        raise InputError(Said("A guard is a mapping."), _EXAMPLE)
    given = {str(key).strip().lower(): value for key, value in item.items() if value not in (None, "", [])}
    if unknown := [key for key in map(str, item) if key.strip().lower() not in (*_LISTS, "strict")]:
        raise InputError(Said("A guard has no key {key}.", key=f"{unknown[0]!r:.40}"), _EXAMPLE)
    lists = {key: _values(key, given[key]) for key in _LISTS if key in given}
    if lists.keys().isdisjoint(("run", "edit", "read", "text")):
        raise InputError(Said("The guard names nothing to stop."), Said("Give it run, edit, read or text."))
    if "after" in lists and "run" not in lists:
        raise InputError(Said("A guard's `after` narrows its `run`, and this one has none."), _EXAMPLE)
    for pattern in (*lists.get("run", ()), *lists.get("after", ())):
        _check_pattern(pattern)
    for key in lists.keys() & {"edit", "read"}:
        if fault := glob_fault(lists[key]):
            raise InputError(
                Said("The guard's `{key}` cannot be used: {reason}", key=key, reason=fault),
                Said("Give globs such as generated/**."),
            )
    for expression in lists.get("text", ()):
        _check_expression(expression)
    _refuse_sweeping(lists)
    strict = str(given.get("strict", False)).strip().lower()
    if strict not in ("true", "yes", "on", "false", "no", "off"):
        raise InputError(Said("A guard's `strict` must be true or false."), _EXAMPLE)
    return {**lists, **({"strict": True} if strict in ("true", "yes", "on") else {})}


def _values(key: str, value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str | int) and str(item).strip() for item in items):
        raise InputError(
            Said("A guard's `{key}` takes a text or a list of texts.", key=key),
            Said("Put quotes around a value with `: `."),
        )
    if len(items) > _MAX_VALUES or any(len(str(item)) > _MAX_VALUE_CHARS for item in items):
        raise InputError(
            Said(
                "A guard's `{key}` takes at most {count} values of {limit} characters.",
                key=key,
                count=_MAX_VALUES,
                limit=_MAX_VALUE_CHARS,
            )
        )
    if key in ("edit", "read"):
        return [glob for item in items for glob in read_globs(str(item)) or ["**"]]
    if key == "text":
        return list(dict.fromkeys(map(str, items)))
    # Quotes that an editor has curled are no longer YAML's, and a value that kept them would match nothing.
    return list(dict.fromkeys(re.sub(r"^[“‘](.+)[”’]$", r"\1", " ".join(str(item).split())) for item in items))


def _check_pattern(pattern: str) -> None:
    if re.search(r"^-|^\w+=|&&|[;|<>`^，、；]|\$\(|\\[bsdw]|(?<![\w*])\.\*|,(?: |$)", pattern):
        raise InputError(
            Said(
                "{pattern} is not a command pattern: one program with its words, where * is a wildcard.",
                pattern=f"{pattern!r:.60}",
            ),
            Said("List each command on its own, as in `run: [npm, git push --force]`."),
        )


def _check_expression(expression: str) -> None:
    import regex

    try:
        for line in _TRYING_LINES:
            regex.search(expression, line, timeout=_TRYING_S)
    except (regex.error, RecursionError, OverflowError) as error:
        raise InputError(
            Said("{text} is not a regular expression: {reason}.", text=f"{expression!r:.60}", reason=error),
            Said("Put a backslash before a bracket that is meant as it is."),
        ) from None
    except TimeoutError:
        raise InputError(
            Said("{text} takes too long on a long line.", text=f"{expression!r:.60}"),
            Said("Do not repeat a repetition."),
        ) from None


def _refuse_sweeping(lists: dict[str, list[str]]) -> None:
    import regex

    def is_sweeping(key: str, samples: Sequence[str], matches: Callable[[str], object]) -> bool:
        return key in lists and sum(bool(matches(sample)) for sample in samples) * 2 > len(samples)

    def runs(sample: str) -> bool:
        return any(Pattern(pattern).matches(Command(sample.split())) for pattern in lists["run"])

    is_narrowed = "text" in lists or "branch" in lists
    is_everywhere = "edit" not in lists or is_sweeping("edit", _USUAL_FILES, lambda file: _covers(lists["edit"], file))
    sweeping = {
        "run": is_sweeping("run", _USUAL_COMMANDS, runs),
        "edit": "edit" in lists and is_everywhere and not is_narrowed,
        "read": is_sweeping("read", _USUAL_FILES, lambda file: _covers(lists["read"], file)),
        "text": is_everywhere
        and is_sweeping("text", _USUAL_LINES, lambda line: any(regex.search(text, line) for text in lists["text"])),
    }
    if key := next((key for key in sweeping if sweeping[key]), ""):
        raise InputError(
            Said("The guard's `{key}` would stop nearly everything.", key=key), Said("Name only what breaks the rule.")
        )


def _covers(globs: list[str], file: str) -> bool:
    return bool(re.match(as_pattern(globs), file))


def as_written(guards: list[Guard]) -> dict[str, object] | list[dict[str, object]] | None:
    """Return guards as a person would write them: with no list around a single thing."""
    short: list[dict[str, object]] = [
        {key: value[0] if isinstance(value, list) and len(value) == 1 else value for key, value in guard.items()}
        for guard in guards
    ]
    return short[0] if len(short) == 1 else short or None


def as_yaml(guards: list[Guard]) -> str:
    """Return what `parse_guards` reads as these guards."""
    if not guards:
        return ""
    return yaml.safe_dump(as_written(guards), allow_unicode=True, sort_keys=False, width=_MAX_YAML_CHARS).strip()


def on_one_line(guards: list[Guard]) -> str:
    lines = (
        yaml.safe_dump(
            as_written([guard]), allow_unicode=True, sort_keys=False, width=_MAX_YAML_CHARS, default_flow_style=True
        )
        for guard in guards
    )
    return "; ".join(line.strip()[1:-1] for line in lines)


def is_strict(guards: list[Guard]) -> bool:
    return any(guard.get("strict") for guard in guards)


def for_matching(guards: list[Guard]) -> list[dict[str, object]]:
    """Return guards with their globs as expressions too, since a hook has no time to translate them."""

    def expressions(guard: Guard) -> dict[str, object]:
        globs = {key: value for key in ("edit", "read") if isinstance(value := guard.get(key), list)}
        return {f"{key}_pattern": as_pattern(value) for key, value in globs.items()}

    return [{**guard, **expressions(guard)} for guard in guards]
