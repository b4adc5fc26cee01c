"""Fills a template, inside the frame that every page has."""

import secrets
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.responses import HTMLResponse, Response

from mdbrain.cli.render import when
from mdbrain.learning.review import version_to_approve
from mdbrain.memory.reasons import as_said
from mdbrain.operations.page import browsing
from mdbrain.operations.status import auto_sync_state
from mdbrain.store.cache.scan import workspace_folders
from mdbrain.store.view import View
from mdbrain.template import template_path
from mdbrain.web import markup
from mdbrain.web.language import Language
from mdbrain.web.page import PAGE_SIZE, Page, workspace_name


@dataclass(frozen=True)
class Frame:
    """What every page shows of the whole store."""

    identity: str
    workspaces: list[str]
    waiting: int
    is_sync_failing: bool
    has_bad_settings: bool


def _frame(view: View) -> Frame:
    sync = auto_sync_state(view)
    return Frame(
        identity=view.layout.identity,
        workspaces=list(map(workspace_name, workspace_folders(view.layout))),
        waiting=browsing.waiting(view).total(),
        is_sync_failing=bool(sync and sync.needs_attention),
        has_bad_settings=bool(view.setting_errors),
    )


@cache
def _templates(language: Language) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(template_path("web")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.i18n"],
    )
    templates.install_gettext_translations(language.translations, newstyle=True)  # type: ignore[attr-defined]
    templates.globals |= {"page_size": PAGE_SIZE}
    templates.filters |= {
        "age": language.age,
        "day": language.day,
        "when": when,
        "as_said": as_said,
        "said": lambda sentence: markup.with_code(language.said(sentence)),
        "with_code": markup.with_code,
        "highlight": markup.highlight,
        "diff_lines": markup.diff_lines,
        "version_to_approve": version_to_approve,
        "workspace_name": workspace_name,
    }
    return templates


def render(page: Page, template: str, **values: object) -> Response:
    shared = {
        "page": page,
        "frame": page.site.store.inspect(_frame),
        "notice": page.site.notices.get(page.field("done")),
        # Tells this showing of a form from every other, for `Once`.
        "once": secrets.token_hex(8),
    }
    return HTMLResponse(_templates(page.language).get_template(f"{template}.html").render(shared | values))
