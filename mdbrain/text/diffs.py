"""Shows the difference between two versions of a file."""

import difflib
import io


def unified_diff(path: str, old: bytes | None, new: bytes | None, context: int = 3) -> str:
    """Return a patch as git would write it. None is no file."""
    before, after = ([line.decode("utf-8", "replace") for line in io.BytesIO(data or b"")] for data in (old, new))
    names = ("/dev/null" if old is None else f"a/{path}", "/dev/null" if new is None else f"b/{path}")
    lines = list(difflib.unified_diff(before, after, *names, n=context)) or [f"--- {names[0]}\n", f"+++ {names[1]}\n"]
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def text_diff(old: str, new: str) -> str:
    """Return the patch between two texts that are no files."""
    return unified_diff("text", f"{old}\n".encode(), f"{new}\n".encode()) if old != new else ""
