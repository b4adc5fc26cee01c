import importlib.util
import json
import os
import shutil
import subprocess

import pytest

from tests.support import SCRIPTS, require

# Chromium must not try to reach anything but the page.
FLAGS = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture
def link(brain, project):
    """Start `mdbrain ui` in the project, and return the link that it prints."""
    brain.enable_workspace()
    command = [SCRIPTS / "mdbrain", "ui", "--no-open", "--json"]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) as server:
        yield json.loads(b"".join(server.stdout.readline() for _ in range(3)))["url"]
        server.terminate()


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
