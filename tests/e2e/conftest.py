import os
from functools import cache
from pathlib import Path

import pytest

from tests.e2e.rig.hosts import HOSTS, QUICK_HOSTS
from tests.e2e.rig.model import Model
from tests.e2e.rig.network import loopback_only
from tests.e2e.rig.waiting import wait_for_workers
from tests.support import make_project, require


@pytest.fixture(scope="session", autouse=True)
def programs(pytestconfig):
    folder = os.environ.get("MDBRAIN_TEST_HOSTS")
    require(folder, "the real agent hosts: run `.ci/install-hosts DIR` and set MDBRAIN_TEST_HOSTS=DIR")
    return pytestconfig.invocation_params.dir / Path(folder)


@pytest.fixture(autouse=True)
def as_if_attended(brain):
    """The rig runs every host headless."""
    brain.configure({"learning.unattended": "auto"})


@pytest.fixture
def network():
    with loopback_only() as network:
        yield network


@pytest.fixture
def model(network):
    with Model(network.listener) as model:
        yield model


@pytest.fixture
def installed(programs, tmp_path, store, model, network):
    """Give the host of that name, with mdbrain installed. All of a test's hosts share its store and model."""
    yield cache(lambda name: HOSTS[name](programs, tmp_path / f"{name} höme", store, model, network))
    wait_for_workers(store)


@pytest.fixture(params=QUICK_HOSTS)
def host(request, installed):
    return installed(request.param)


@pytest.fixture
def project(tmp_path):
    """A git repository, since Codex runs in nothing else."""
    return make_project(tmp_path / "shop", "https://example.invalid/team/shop.git")


@pytest.fixture
def other_project(tmp_path):
    return make_project(tmp_path / "my blog", "https://example.invalid/team/blog.git")
