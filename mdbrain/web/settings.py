"""The settings form, generated from the settings table."""

from dataclasses import dataclass

from starlette.responses import Response

from mdbrain.errors import InputError, Said
from mdbrain.operations.page.settings_draft import (
    MANUAL_TRAITS,
    READ_ONLY,
    ROUTE,
    ROUTE_SETTINGS,
    SavedSettings,
    as_shown,
    save_draft,
    saved_settings,
)
from mdbrain.settings import SETTINGS, Setting
from mdbrain.web.page import Page
from mdbrain.web.rendering import render
from mdbrain.web.site import Notice


class FieldsError(InputError):
    """Some of a form's fields are not acceptable."""

    def __init__(self, faults: dict[str, str]) -> None:
        super().__init__(Said("Nothing was saved."), Said("Fix the marked fields; your draft is kept."))
        self.faults = faults


@dataclass(frozen=True)
class _Field:
    """`was` is the value that was shown before any draft, and `is_bad` says that the file's own is not acceptable."""

    setting: Setting
    label: str
    help: str
    value: str
    was: str
    default: str
    choices: tuple[str, ...]
    routes: list[str]
    fault: str
    is_bad: bool
    is_manual: bool
    is_read_only: bool


def label_of(name: str) -> str:
    """Return the English label of a setting, or of a group of them."""
    return name.rpartition(".")[2].replace("_", " ").replace("chars", "characters").capitalize()


def _draft(form: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the fields that a form sent, and the value that it had first shown for each."""
    draft = {name: form[name] for name in (*SETTINGS, ROUTE) if name in form and name not in READ_ONLY}
    return draft, {name: form.get(f"was:{name}", "") for name in draft}


def show(page: Page) -> Response:
    saved = page.store.inspect(saved_settings)
    draft, shown = _draft(page.refused)
    values = saved.values | {name: typed for name, typed in draft.items() if typed != shown[name]}
    faults = page.error.faults if isinstance(page.error, FieldsError) else saved.route_fault | saved.bad
    groups: dict[str, list[_Field]] = {}
    for name, setting in SETTINGS.items():
        groups.setdefault(name.partition(".")[0], []).append(_field(page, setting, values[name], saved, faults))
    is_manual = "manual" in (values["personality.mode"], saved.values["personality.mode"])
    return render(
        page, "settings", groups=groups, label_of=label_of, saved=saved, route=values[ROUTE], is_manual=is_manual
    )


def _field(page: Page, setting: Setting, value: str, saved: SavedSettings, faults: dict[str, str]) -> _Field:
    name, translate = setting.name, page.language.translations.gettext
    return _Field(
        setting=setting,
        label=translate(label_of(name)),
        help=translate(setting.help),
        value=value,
        was=saved.values[name],
        default=as_shown(name, setting.default),
        routes=[route for route, used in ROUTE_SETTINGS.items() if name in used],
        choices=("true", "false") if isinstance(setting.default, bool) else setting.choices,
        fault=faults.get(name, ""),
        is_bad=name in saved.bad,
        is_manual=name in MANUAL_TRAITS,
        is_read_only=name in READ_ONLY,
    )


def save(page: Page) -> str:
    _ = page.language.gettext
    changed, faults = save_draft(page.store, *_draft(page.sent))
    if faults:
        raise FieldsError(faults)
    return page.done(Notice([_("Saved %(id)s.", id=", ".join(changed)) if changed else _("Nothing changed.")]))
