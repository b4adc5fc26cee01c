"""A script that does `git credential` with the helper `store`, which keeps one address with its login on each line."""

import sys
from pathlib import Path
from urllib.parse import urlsplit

verb = sys.argv[-1]
fields = dict(line.split("=", 1) for line in sys.stdin.read().splitlines() if line)
host = fields.get("host") or urlsplit(fields["url"]).netloc
file = Path.home() / ".git-credentials"
saved = [urlsplit(line) for line in file.read_text().split()]
fitting = [
    login
    for login in saved
    if login.netloc.endswith(f"@{host}") and fields.get("username", login.username) == login.username
]
if verb == "fill" and fitting:
    sys.stdout.write(f"host={host}\nusername={fitting[0].username}\npassword={fitting[0].password}\n")
if verb == "reject":
    file.write_text("".join(f"{login.geturl()}\n" for login in saved if login not in fitting))
