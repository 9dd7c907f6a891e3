"""Reading the dashboard's pages without a browser."""

import html
import re


def words(reply):
    """A page's text."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


def titles(reply):
    return re.findall(r'<a class="title[^>]*>(.*?)</a>', reply.text)


def address(reply, pattern):
    return html.unescape(re.search(rf'{pattern}="\.([^"#]*)', reply.text)[1])
