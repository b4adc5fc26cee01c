import re
import runpy
import shlex
from pathlib import Path

import pytest

from mdbrain.settings import find_setting
from tests.support import run

ROOT = Path(__file__).parent.parent
GENERATED = runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert found
    return found


def without_commits(text):
    return re.sub(r"\b[0-9a-f]{8}\b", "", text).splitlines()


@pytest.mark.parametrize("name", GENERATED)
def test_reference_pages_are_up_to_date(name):
    assert (ROOT / "docs" / name).read_text(encoding="utf-8") == GENERATED[name](), "run docs/generate.py"


@pytest.mark.parametrize("page", ["README.md", "docs/quick-start.zh.md"])
def test_transcripts_are_true(page, project):
    for block in blocks(page, "console"):
        for command, output in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", block):
            printed = run(*shlex.split(command), cwd=project).stdout.decode()
            assert without_commits(printed) == without_commits(output)


def test_the_python_example_runs(project, monkeypatch):
    monkeypatch.chdir(project)
    for block in blocks("docs/python.md", "python"):
        exec(block, {})


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "benchmarks/README.md"]:
        prose = re.sub(r"(?s)`.*?`", "", prose_of(page))
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors_of(target), f"{page.name} links to {name}#{anchor}"


def test_the_readmes_own_commands_run(project):
    lines = [line for block in blocks("README.md", "sh") for line in block.splitlines()]
    commands = [shlex.split(re.sub(r'^.*/(mdbrain)"? ', r"\1 ", part)) for line in lines for part in line.split(" && ")]
    results = [run(*command, cwd=project) for command in commands if command[0] == "mdbrain"]
    assert [done.returncode for done in results] == [0, 0, 0]
    assert b"Lint with ruff" in results[-1].stdout


def test_the_table_for_switching_has_todays_names_and_defaults():
    page = (ROOT / "docs/moving.md").read_text(encoding="utf-8")
    for name in re.findall(r"`((?:context|tools|learning|personality|model|consolidation|store)\.\w+)`", page):
        assert find_setting(name).name == name
    defaults = re.findall(r"(?m)^\|[^|]+\| `([\w.]+)`[^|]*\| (\d+)\b", page)
    assert defaults
    assert [(name, str(find_setting(name).default)) for name, _ in defaults] == defaults
