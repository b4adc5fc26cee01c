"""A pattern matches a command wherever the shell would run it, and never matches text."""

import os
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdbrain.text.shell.lines import read_line
from mdbrain.text.shell.patterns import Pattern
from mdbrain.text.shell.touches import may_read_files, may_write_files, touches_of
from tests.support import write


def matches(pattern, line, **options):
    return any(map(Pattern(pattern).matches, read_line(line, **options)[0]))


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("npm", "/usr/local/bin/npm ci"),
        ("npm", "n\\pm ci"),
        ("npm", "find . -name package.json -execdir npm ci \\;"),
        ("npm", "cat <<EOF > a\n$(npm -v)\nEOF"),
        ("npm", "cat <<'EOF' > a && npm i\ntext\nEOF"),
        ("npm", "bash <<'EOF'\nnpm i\nEOF"),
        ("npm", "PM=npm; $PM install"),
        ("npm", "sudo -u web env -i A=1 timeout -k 5 60 npm i"),
        ("npm", "bash -eo pipefail -lc 'npm i'"),
        ("npm install", "npm --prefix web install left-pad"),
        ("python*", "python3.12 -V"),
        ("git commit", "git -C 'my dir' -c user.name=x --no-pager commit -m x"),
        ("git commit", "git >log commit"),
        ("git commit -n", "git commit -anm 'quick'"),
        ("git commit --no-verify", 'git commit -m "$(cat <<EOF\nfix\nEOF\n)" --no-verify'),
        ("git push --force", "git push origin main --force"),
        ("git push main", "git push -u origin main"),
        ("git push *:main", "git push origin HEAD:main"),
        ("rm -f", "rm -rf build"),
        ("rm -rf", "rm -f -v -r build"),
        ("rm -r *.db", "rm -rf notes.txt data/app.db"),
        ("rm build", "rm -r dist ./build/"),
        ("kubectl delete -n prod", "kubectl -n prod delete pod x"),
        ("kubectl --context=prod", "kubectl get pods --context prod"),
        ("./deploy.sh", "bash scripts/deploy.sh"),
        ("scripts/deploy.sh", "cd scripts && ./deploy.sh"),
        ("scripts/deploy.sh", "$ROOT/scripts/deploy.sh"),
        ("scripts/deploy.sh", "/srv/shop/scripts/deploy.sh"),
        ("/nix/store/*/driver", "/nix/store/abc/bin/driver"),
        ("make deploy", "make clean deploy"),
        ("sudo", "sudo ls"),
    ],
)
def test_a_command_that_would_run_matches(pattern, line):
    assert matches(pattern, line)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("npm", "pnpm install"),
        ("npm", "command -v npm; which npm; ls npm"),
        ("npm", "ls # then npm install"),
        ("npm", "ssh box npm install"),
        ("npm install", "npm run install"),
        ("pytest", "uv run pytest"),
        ("git commit", "git --no-pager log commit"),
        ("git commit", "git commit-tree HEAD"),
        ("git push", "git stash push"),
        ("git push --force", "git push --force-with-lease"),
        ("git push -f", "git push --follow-tags"),
        ("git push main", "git push origin main-fix"),
        ("git commit --amend", "git commit -m --amend"),
        ("git commit -n", "git commit -mnothing"),
        ("go test -v", "go test -cover"),
        ("rm -r *.db", "rm app.db"),
        ("rm -f", "rm -- -f"),
        ("/usr/bin/python", ".venv/bin/python -V"),
        ("prod/deploy.sh", "bash preprod/deploy.sh"),
        ("./deploy.sh", "bash -n deploy.sh"),
    ],
)
def test_another_command_does_not(pattern, line):
    assert not matches(pattern, line)


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        ("npm", "cd web; npm.cmd install", True),
        ("npm", "& 'C:\\Program Files\\nodejs\\npm.cmd' ci", True),
        ("git push -f", "$env:CI=1; git.exe push `\r\n -f", True),
        ("Remove-Item -Recurse", "Remove-item .\\build -recurse", True),
        ("npm", 'Write-Output "say `"x`"; npm install"', False),
        ("npm", "@'\nnpm install\n'@ | Set-Content a.txt", False),
    ],
)
def test_plain_lines_of_powershell(pattern, line, expected):
    assert matches(pattern, line, is_powershell=True) == expected


BREAKING = st.sampled_from(
    [("npm", "npm install"), ("git push --force", "git push --force origin"), ("rm -r", "rm -rf a")]
)
PREFIXES = st.lists(
    st.sampled_from(["sudo ", "env A=1 ", "timeout 5 ", "xargs -n 1 ", "nohup ", "command "]), max_size=3
)
WRAPPINGS = st.lists(
    st.sampled_from(
        [
            *("ls && {}", "{} || true", "ls; {}", "ls\n{}", "ls | {}", "{} 2>&1 | tail -3", "( {} )", "{{ {}; }}"),
            *("echo $( {} )", 'echo "$( {} )"', "A=$( {} )", "diff <( {} ) b", "for i in 1 2; do {}; done"),
            *("while true; do {}; done", "if true; then {}; fi", "case x in x) {};; esac", "bash -c {!q}", "eval {!q}"),
        ]
    ),
    max_size=4,
)
AS_TEXT = st.sampled_from(
    [
        "echo {!q}",
        "git commit -m {!q}",
        "grep -rn {!q} .",
        "cat <<'END' > notes\n{}\nEND\ntrue",
        "python3 -c {!q}",
        "A={!q}",
    ]
)


def put_in(form, line):
    return form.replace("{!q}", "{}").format(shlex.quote(line) if "{!q}" in form else line)


def wrapped(forms, line):
    for form in forms:
        line = put_in(form, line)
    return line


@given(BREAKING, PREFIXES, WRAPPINGS)
def test_wrapping_a_command_never_hides_it(breaking, prefixes, forms):
    pattern, command = breaking
    assert matches(pattern, wrapped(forms, "".join(prefixes) + command))


@given(BREAKING, WRAPPINGS, AS_TEXT, WRAPPINGS)
def test_quoting_a_command_as_text_never_matches(breaking, inner, as_text, outer):
    pattern, command = breaking
    assert not matches(pattern, wrapped(outer, put_in(as_text, wrapped(inner, command))))


@given(st.text("ab $(){}'\"`\\<>|&;\n#=*é\0", max_size=40))
def test_any_line_can_be_read(line):
    assert not matches("npm", line)


@pytest.mark.parametrize(
    "line",
    [
        "$(" * 5000,
        "a && " * 20_000,
        "a|" * 40_000,
        ")" * 90_000,
        "sudo " * 5000,
        "eval " * 5000,
        "A=xx; " + "A=$A$A; " * 99,
    ],
    ids=len,
)
def test_a_line_that_is_very_deep_or_long_is_cut_short(line):
    assert len(read_line(line)[0]) < 1200


@pytest.mark.parametrize(
    ("line", "read", "written"),
    [
        ("cat src/a.py missing.py", ["src/a.py"], []),
        ("cd src && head -n 5 a.py", ["src/a.py"], []),
        ("(cd src; ls); tail .env", [".env"], []),
        ("grep -n .env src/a.py", ["src/a.py"], []),
        ("wc -l < .env", [".env"], []),
        ("sed -n 1,5p src/*.py", ["src/a.py", "src/b.py"], []),
        ("echo .env src/a.py 2>/dev/null", [], []),
        ("echo x >> src/new.py", [], ["src/new.py"]),
        ("ls && cd src && echo x | tee -a a.py", [], ["src/a.py"]),
        ("sed -i '' 's/a/b/' src/{a,b}.py", ["src/a.py", "src/b.py"], ["src/a.py", "src/b.py"]),
        ("perl -pi -e 's/a/b/' src/a.py", ["src/a.py"], ["src/a.py"]),
        ('for f in src/*.py; do rm "$f"; done', [], ["src/a.py", "src/b.py"]),
        ("cp .env src", [".env"], ["src/.env"]),
        ("mv src/a.py c.py", [], ["src/a.py", "c.py"]),
        ("git rm src/a.py; git rm --cached src/b.py", [], ["src/a.py"]),
        ("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: c.py\n+x\n*** End Patch\nEOF", [], ["c.py"]),
    ],
)
def test_the_files_that_a_line_touches(project, line, read, written):
    for file in ("src/a.py", "src/b.py", ".env"):
        write(project, file, "x")
    found = [touches for command in read_line(line)[0] for touches in touches_of(command, str(project))]

    def named(files):
        return [os.path.relpath(file, project).replace(os.sep, "/") for file in files]

    assert named(file for touches in found for file in touches.read) == read
    assert named(file for touches in found for file in touches.written) == written
    assert may_read_files(line) or not read
    assert may_write_files(line) or not written
