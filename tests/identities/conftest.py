import pytest

from mdbrain import Brain
from tests.support import make_project


@pytest.fixture
def office(tmp_path):
    """A project under the folder of the identity work."""
    return make_project(tmp_path / "work" / "ledger")


@pytest.fixture
def work_store(store):
    return store.with_name(f"{store.name}-work")


@pytest.fixture
def work(brain, store, office):
    """The identity work, beside the main one. Each has a rule that stands in every chat."""
    brain.add_identity("work", under=office.parent)
    brain.remember("Call me Otterkin", kind="preference")
    work = Brain(store, office)
    work.remember("Sign off as Heronsoft", kind="preference")
    return work
