"""The reasons that mdbrain itself gives in a header's `invalid_reason`.

A header holds only the English, which is part of the store's format. So these alone are read back into messages.
"""

from mdbrain.errors import Said

# Each has at most one value, left empty here.
_WRITTEN = (
    Said("superseded by {key}", key=""),
    Said("conflict copy of {key}", key=""),
    Said("duplicate of {id}", id=""),
    Said("expired on {day}", day=""),
    Said("not updated for over {days} days", days=""),
    Said("the oldest in a profile of over {limit} bytes", limit=""),
    Said("made from a memory that was purged"),
)


def as_said(reason: str) -> str:
    """Return a header's reason as the message that it was written from. A person's own words stay as they are."""
    for written in _WRITTEN:
        if reason == written:
            return written
        for name in written.values:
            before, after = written.template.split(f"{{{name}}}")
            said = Said(written.template, **{name: reason.removeprefix(before).removesuffix(after)})
            if said == reason:
                return said
    return reason
