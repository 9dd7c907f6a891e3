from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from app.gitlab.markdown import block, code, inline, link, prose
from app.sandbox.markup import mentions, split_commands, suggestions

PIECES = [
    *("/merge", "@all", "@", "all", "<img src=x>", "<!--", "[a](//x.test)", "![a]", "&#64;all"),
    *("```", "```suggestion", "`", "``", "~~~", "\\", "\n", "\n\n", "\r", " ", "    ", "\u2028"),
    *("https://x.test", "# ", "> ", "- ", "---", "*", "_", "|", "[a]: //x.test", "word", "1. "),
]
untrusted = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def tags(text):
    tokens = MarkdownIt().enable("table").parse(text)
    return {t.type for token in tokens for t in (token, *(token.children or ()))}


@settings(max_examples=400)
@given(untrusted, st.sampled_from([inline, prose, code, block]))
def test_untrusted_text_stays_text(text, written):
    body = f"Before\n\n{written(text)}\n\nAfter"
    assert not split_commands(body)[1]
    assert not any(line.startswith("/merge") for line in body.split("\n"))
    assert not mentions(body)
    assert not suggestions(body)
    markup = {"html_block", "html_inline", "link_open", "image", "heading_open", "table_open"}
    assert not tags(body) & markup
    assert MarkdownIt().render(body).endswith("<p>After</p>\n")


def test_ordinary_prose_is_left_readable():
    text = "Call `a < b` on max_size (twice), e.g. in C-style loops."
    assert prose(text) == text
    assert prose("Use:\n```py\nx = 1\n```\n- first") == "Use:\n\n```\nx = 1\n```\n\n- first"


def test_secrets_are_redacted_before_escaping_could_disguise_them():
    assert "abcdefgh" not in inline("The token is glpat-_abcdefgh_12345678_xyz")


def test_only_web_addresses_become_links():
    assert link("a", "javascript:alert(1)") == "a"
    assert link("a", "https://x.test/a) [b](c") == "[a](https://x.test/a%29%20%5Bb%5D%28c)"
