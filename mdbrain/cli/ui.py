"""The `ui` command."""

import threading
import webbrowser
from contextlib import suppress

import click

from mdbrain.cli.app import App, pass_app


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1.  [default: a free one]")
@click.option("--no-open", is_flag=True, help="Only print the link.")
@pass_app
def ui(app: App, port: int, no_open: bool) -> None:
    """See and steer your memory in a browser, until Ctrl-C.

    Example: mdbrain ui
    """
    from mdbrain.web.server import serve

    def announce(link: str) -> None:
        app.show({"url": link}, link)
        app.remark("Anyone on this machine who has that link can read and change your memories. Press Ctrl-C to stop.")
        if not no_open:
            # A text browser would otherwise wait for a server that has not started.
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    with suppress(KeyboardInterrupt):
        serve(app.brain._store, port, announce)
