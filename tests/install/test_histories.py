"""Which hosts' past chats may be read."""

import pytest

from mdbrain.install.histories import history_homes
from mdbrain.store.layout import Layout
from tests.support import write


@pytest.mark.parametrize(("host", "file"), [("copilot", ".copilot/mcp-config.json"), ("qwen", ".qwen/settings.json")])
def test_a_host_with_unreadable_settings_is_left_out_since_it_may_be_any_identitys(home, store, host, file):
    def hosts():
        return [name for name, _, _ in history_homes(Layout(store))]

    assert host in hosts()
    write(home, file, "{ not JSON")
    assert host not in hosts()
