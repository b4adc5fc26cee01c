import importlib.util
import os
import shutil
import socket
import threading

import pytest
import uvicorn

from mdbrain.web.server import HOST, make_app
from tests.support import require

# Chromium must not try to reach anything but the page.
FLAGS = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture
def link(brain):
    """Serve the page as `mdbrain ui` does in the project, and return its link."""
    brain.enable_workspace()
    with socket.create_server((HOST, 0)) as listener:
        port = listener.getsockname()[1]
        server = uvicorn.Server(uvicorn.Config(make_app(brain._store, "token", port), log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://{HOST}:{port}/token/"
        server.should_exit = server.force_exit = True
        thread.join()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    require(program and importlib.util.find_spec("playwright"), "Chromium and the browser extra")
    from playwright.sync_api import sync_playwright

    # This starts before any test has a home folder of its own.
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS, env=environment)


@pytest.fixture
def locale():
    return "en-US"


@pytest.fixture
def page(browser, link, locale):
    """A tab at the page. An error in its scripts fails the test."""
    errors = []
    with browser.new_context(locale=locale) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto(link)
        yield tab
    assert errors == []
