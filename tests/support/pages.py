"""Reading the dashboard's pages, as replies or in a browser."""

import html
import re


def words(reply):
    """A page's text."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


def titles(reply):
    return re.findall(r'<a class="title[^>]*>(.*?)</a>', reply.text)


def address(reply, pattern):
    return html.unescape(re.search(rf'{pattern}="\.([^"#]*)', reply.text)[1])


def click(page, name):
    """Click the button or link of that name, and wait for the page that it leads to."""
    control = page.get_by_role("button", name=name, exact=True)
    with page.expect_navigation():
        control.or_(page.get_by_role("link", name=name, exact=True)).click()


def fact(page, name):
    return page.locator(f"dt:text-is('{name}') + dd")
