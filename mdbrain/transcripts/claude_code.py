"""Claude Code's transcripts, and the index that it keeps beside them."""

import json
import re

from mdbrain.transcripts.rows import read_part

_OPENING_BYTES = 256 * 1024
# The index is one object on many lines, so the fields are looked for in the bytes and not in rows.
_PATH_FIELD = rb'"(?:cwd|originalPath|projectPath)": ?("(?:[^"\\\n]|\\.){1,4096}")'


def directories(transcript: str) -> list[str]:
    """Return the directories that the opening of a transcript, or of an index, names."""
    try:
        return [json.loads(path) for path in set(re.findall(_PATH_FIELD, read_part(transcript, size=_OPENING_BYTES)))]
    except ValueError:
        return []
