import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from memory_engine.code.text import clip, decode, fenced
from tests.support.encodings import LEGACY

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@given(TEXT)
def test_unicode_is_always_read_right(encoding, text):
    assert decode(text.encode(encoding)) == (text, "")


@pytest.mark.parametrize(
    "start", ["x = 1\n" * 50_000, "# coding: latin-1\n", "GIF89a", "\x01\x02"], ids=len
)
def test_utf_8_is_not_mistaken_whatever_comes_first(start):
    assert decode(f"{start}café".encode()) == (f"{start}café", "")


@pytest.mark.parametrize(("encoding", "text"), LEGACY)
def test_any_other_encoding_is_named(encoding, text):
    assert decode(text.encode(encoding)) == (text, encoding)


@given(st.text("ab \n"), st.integers(1, 30))
def test_a_clipped_text_fits_and_shows_that_it_was_cut(text, length):
    clipped = clip(text, length)
    assert len(clipped) <= length
    assert clipped == text if len(text) <= length else clipped.endswith("…")
    assert text.startswith(clipped.removesuffix("…"))


@given(st.text("`a\n"))
def test_no_code_closes_its_own_fence(code):
    (block,) = MarkdownIt().parse(fenced(code))
    assert block.content == f"{code}\n"


def test_bytes_that_fit_no_encoding_are_not_replaced_in_silence():
    assert "replaced" in decode(b"\x1b[31mcaf\xe9\x1b[0m").encoding
