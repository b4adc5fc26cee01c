"""The `paths` of a memory: globs below a project's root, as Claude Code, Cursor and Copilot write them."""

import os
import re

from mdbrain.errors import Said

MAX_GLOBS = 50
_MAX_GLOB_CHARS = 200
# Matching takes longer with each wildcard, and braces multiply.
_MAX_WILDCARDS = 8
_MAX_EXPANSIONS = 64
_EVERYTHING = ("**", "**/*", "/**", "/**/*", ".", "/")
_ABSOLUTE = r"/|~(?:/|$)|[A-Za-z]:/"
# Web frameworks name a route's folder or file so: [id], [...slug], [[...slug]].
_ROUTE_NAME = r"(?<![^/!])\[+[^/\[\]]+\]+"


def read_globs(value: object) -> list[str]:
    """Return the globs of a list, or of text in which commas part them. Ones that match every file limit nothing."""
    items = value if isinstance(value, list) else re.findall(r"(?:\{[^{}]{0,200}\}|[^,，])+", str(value))
    globs = [_tidied(str(item).strip().strip("\"'“”‘’")) for item in items]
    return [] if set(globs).intersection(_EVERYTHING) else list(dict.fromkeys(filter(None, globs)))


def _tidied(glob: str) -> str:
    """A backslash parts folders, unless a pair of them escapes a pair of brackets."""
    if re.search(r"\\[\])]", glob):
        glob = re.sub(r"\\([\[\]()])", r"\1", glob)
    sign, name = _signed(glob.replace("\\", "/"))
    name = re.sub(r"/(?:\.?/)+", "/", name).removesuffix("/.")
    return sign + (name.removeprefix("./") or name[:1])


def _signed(glob: str) -> tuple[str, str]:
    return ("!", glob[1:]) if glob.startswith("!") else ("", glob)


def fixed_start(glob: str) -> str:
    """Return the part of a glob before its first wildcard, in whole names; "" for one that matches at any depth."""
    return re.sub(r"[^/]*[*?{\[].*", "", glob).strip("/") if "/" in glob.rstrip("/") else ""


def below_root(glob: str, roots: list[str]) -> str:
    """Return an absolute glob as it reads from one of a project's roots, or as it is if it leads into none."""
    sign, name = _signed(glob)
    if not re.match(_ABSOLUTE, name) or "\0" in name:
        return glob
    folder, stars, rest = os.path.expanduser(name).partition("/**")
    rest = stars + rest
    for spelling in (folder, os.path.realpath(folder or "/")):
        place = spelling.replace("\\", "/").rstrip("/") + "/"
        for root in (root.replace("\\", "/").rstrip("/") + "/" for root in roots):
            if place.lower().startswith(root.lower()) and place[len(root) :]:
                return f"{sign}/{place[len(root) : -1]}{rest}"
            # One name, as in /app, is taken for the project's own folder even where the project lies in such a one.
            if root.lower().startswith(place.lower()) and (place.count("/") > 2 or name[0] == "~" or place == root):
                return sign + (rest or "/**")
    return glob


def glob_fault(globs: list[str]) -> str:
    """Return why some globs cannot be used, or ""."""
    if len(globs) > MAX_GLOBS:
        return f"it has over {MAX_GLOBS} globs."
    for glob in globs:
        if len(glob) > _MAX_GLOB_CHARS or len(re.findall(r"\*+", glob)) > _MAX_WILDCARDS:
            return f"a glob may have at most {_MAX_GLOB_CHARS} characters and {_MAX_WILDCARDS} wildcards."
        if ".." in glob.split("/"):
            return Said("{glob} is not below the project's root.", glob=glob)
    return "" if not globs or as_pattern(globs) else f"its braces make over {_MAX_EXPANSIONS} globs."


def as_pattern(globs: list[str]) -> str:
    """Return one regular expression for the files that globs cover, or "" if they make too many.

    A glob with no slash matches at any depth, a folder covers all below it, and `!` leaves files out. Brackets are a
    choice of characters, and also stand for themselves.
    """
    from wcmatch import _wcparse, glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.NEGATE | glob.NEGATEALL | glob.FORCEUNIX | glob.IGNORECASE
    patterns = []
    for given in globs:
        sign, name = _signed(given)
        anchored = name.strip("/") if "/" in name.rstrip("/") else f"**/{name.rstrip('/')}"
        patterns += [f"{sign}{anchored}", f"{sign}{anchored}/**"]
    routes = [re.sub(_ROUTE_NAME, lambda name: _escaped(name[0]), pattern) for pattern in patterns]
    try:
        glob.translate(patterns, flags=flags, limit=2 * _MAX_EXPANSIONS)
        readings = list(dict.fromkeys([*patterns, *routes, *map(_escaped, patterns)]))
        wanted, unwanted = glob.translate(readings, flags=flags, limit=0)
    except _wcparse.PatternLimitException:
        return ""
    return "".join(f"(?!{pattern})" for pattern in unwanted) + f"(?:{'|'.join(wanted)})"


def _escaped(pattern: str) -> str:
    return pattern.replace("[", "\\[").replace("]", "\\]")
