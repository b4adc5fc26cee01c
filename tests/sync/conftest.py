import pytest

from mdbrain import Brain


@pytest.fixture
def remote(tmp_path):
    return tmp_path / "remote"


@pytest.fixture
def other(tmp_path):
    """The second machine's store."""
    return tmp_path / "other"


@pytest.fixture
def pair(brain, remote, other):
    """Two machines that share one memory."""
    second = Brain(other)
    brain.remember("base", key="note")
    brain.sync(remote)
    second.sync(remote)
    return brain, second
