"""The settings form, generated from the settings table."""

from starlette.responses import Response

from mdbrain.errors import BrainError, InputError
from mdbrain.operations.settings_draft import MANUAL_TRAITS, READ_ONLY, is_manual, save_draft, settings_and_errors
from mdbrain.settings import SETTINGS, as_typed
from mdbrain.web.page import Page


def _form(page: Page, draft: dict[str, str], faults: dict[str, str], error: BrainError | None) -> Response:
    current, errors = settings_and_errors(page.store)
    groups: dict[str, list[dict[str, object]]] = {}
    for name, setting in SETTINGS.items():
        groups.setdefault(name.partition(".")[0], []).append(
            {
                "setting": setting,
                "was": page.field(f"was:{name}") if name in draft else as_typed(current[name]),
                "value": draft.get(name, as_typed(current[name])),
                "default": as_typed(setting.default),
                "choices": ("true", "false") if isinstance(setting.default, bool) else setting.choices,
                "fault": faults.get(name),
                "is_manual": name in MANUAL_TRAITS,
                "is_read_only": name == READ_ONLY,
            }
        )
    manual_mode = is_manual(draft, current)
    error = error or (InputError(errors[0]) if errors else None)
    return page.render("settings", status=422 if draft else 200, groups=groups, error=error, manual_mode=manual_mode)


def show(page: Page) -> Response:
    return _form(page, {}, {}, None)


def save(page: Page) -> Response:
    draft = {name: page.field(name) for name in SETTINGS if name in page.fields and name != READ_ONLY}
    try:
        faults = save_draft(page.store, draft, {name: page.field(f"was:{name}") for name in draft})
    except BrainError as error:
        return _form(page, draft, {}, error)
    if faults:
        return _form(
            page, draft, faults, InputError("Nothing was saved.", "Fix the marked fields; your draft is kept.")
        )
    return page.redirect("settings", done="1")
