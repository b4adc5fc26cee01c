"""A host starts, runs its calls and answers whatever has become of mdbrain's programs."""

from itertools import product

import pytest

from tests.e2e.rig.calls import shell
from tests.e2e.rig.hosts import HOSTS
from tests.support import write

FATES = {
    "removed": None,
    "python removed": "#!/no/such/python\n",
    "crashes": "#!/bin/sh\necho 'Traceback (most recent call last):' >&2\nexit 1\n",
    "hangs": "#!/bin/sh\nwhile read -r line; do :; done\nexec sleep 200\n",
}
CASES = [*product(("removed", "crashes", "hangs"), HOSTS), ("python removed", "gemini")]


@pytest.mark.parametrize(("fate", "name"), CASES)
def test_a_host_answers_without_mdbrain(installed, model, project, monkeypatch, name, fate):
    monkeypatch.setattr("tests.e2e.rig.hosts.TIMEOUT_S", 180)
    host = installed(name)
    host.replace_programs(FATES[fate])
    write(project, "count.sh", "echo Seven herons. > total.txt\n")
    model.on("Count them.", shell(host, "sh count.sh"))
    host.chat(project, "Count them.")
    assert (project / "total.txt").read_text() == "Seven herons.\n"
