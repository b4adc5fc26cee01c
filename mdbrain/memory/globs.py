"""The `paths` of a memory: globs below a project's root, as Claude Code, Cursor and Copilot write them."""

import re

MAX_GLOBS = 50
_MAX_GLOB_CHARS = 200
# Matching takes longer with each wildcard, and braces multiply.
_MAX_WILDCARDS = 8
_MAX_EXPANSIONS = 64
_EVERYTHING = ("**", "**/*")


def read_globs(value: object) -> list[str]:
    """Return the globs of a list, or of text in which commas part them. Ones that match every file limit nothing."""
    items = value if isinstance(value, list) else re.findall(r"(?:\{[^{}]{0,200}\}|[^,，])+", str(value))
    globs = [str(item).strip().strip("\"'").replace("\\", "/").removeprefix("./") for item in items]
    return [] if set(globs).intersection(_EVERYTHING) else list(dict.fromkeys(filter(None, globs)))


def glob_fault(globs: list[str]) -> str:
    """Return why some globs cannot be used, or ""."""
    if len(globs) > MAX_GLOBS:
        return f"it has over {MAX_GLOBS} globs."
    for glob in globs:
        if len(glob) > _MAX_GLOB_CHARS or len(re.findall(r"\*+", glob)) > _MAX_WILDCARDS:
            return f"a glob may have at most {_MAX_GLOB_CHARS} characters and {_MAX_WILDCARDS} wildcards."
        if ".." in glob.split("/") or re.match(r"~/|[A-Za-z]:/", glob):
            return f"{glob} is not below the project's root."
    return "" if not globs or as_pattern(globs) else f"its braces make over {_MAX_EXPANSIONS} globs."


def as_pattern(globs: list[str]) -> str:
    """Return one regular expression for the files that globs cover, or "" if they make too many.

    A glob with no slash matches at any depth, a folder covers all below it, and `!` leaves files out.
    """
    from wcmatch import _wcparse, glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.NEGATE | glob.NEGATEALL | glob.FORCEUNIX | glob.IGNORECASE
    patterns = []
    for given in globs:
        sign, name = ("!", given[1:]) if given.startswith("!") else ("", given)
        anchored = name.strip("/") if "/" in name.rstrip("/") else f"**/{name.rstrip('/')}"
        patterns += [f"{sign}{anchored}", f"{sign}{anchored}/**"]
    try:
        wanted, unwanted = glob.translate(patterns, flags=flags, limit=2 * _MAX_EXPANSIONS)
    except _wcparse.PatternLimitException:
        return ""
    return "".join(f"(?!{pattern})" for pattern in unwanted) + f"(?:{'|'.join(wanted)})"
