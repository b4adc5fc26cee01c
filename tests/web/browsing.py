"""What a person does in a tab, and what they then see."""

from http.client import HTTPConnection
from urllib.parse import urlencode, urljoin, urlsplit


def ask(link, path, method="GET", body=None, token=True, **headers):
    """Make a request as a program does."""
    address = urlsplit(link)
    connection = HTTPConnection(address.netloc)
    connection.request(method, (address.path if token else "/") + path, body, headers)
    response = connection.getresponse()
    answer = response.status, response.read().decode(), response.headers
    connection.close()
    return answer


def press(page, name, *, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def visit(page, name, **query):
    """Open a page of the workspace that is in view."""
    page.goto(urljoin(page.url, f"{name}?{urlencode(query)}"))


def switch(page, workspace):
    page.get_by_label("Workspace", exact=True).select_option(label=workspace)
    press(page, "Switch")


def unfold(page, summary):
    page.locator("details:not([open]) > summary", has_text=summary).first.click()


def edit(page, memory_id, **fields):
    """Open a memory's form and type into it."""
    visit(page, "memory", id=memory_id)
    unfold(page, "Edit")
    fill(page, **fields)


def fill(page, **fields):
    for name, typed in fields.items():
        page.fill(f"main [name={name}]", typed)


def search(page, words):
    page.get_by_label("Search").fill(words)
    press(page, "Find")


def text(page):
    return page.inner_text("main")


def notice(page):
    """Return what the page says that the last action did."""
    return page.inner_text("form[role=status]")


def refusal(page):
    return page.inner_text("[role=alert]")


def listed(page):
    return page.locator(".item .id").all_inner_texts()
