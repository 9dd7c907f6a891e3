from hypothesis import given
from hypothesis import strategies as st

from app.dashboard.comparison import compare

CODE = st.text("ab_(). \t\n<é", max_size=60)


def picked(pieces):
    return [text for text, differs in pieces if differs]


def test_a_difference_is_picked_out_in_one_piece():
    before, after = compare('log("paid", JSON.stringify(sum));', 'log("paid", { id: sum.id });')
    assert (picked(before), picked(after)) == (["JSON.stringify(sum)"], ["{ id: sum.id }"])


def test_a_change_of_indentation_survives_the_common_margin():
    assert compare("    close(file)", "        close(file)") == (
        [("close(file)", False)],
        [("    ", True), ("close(file)", False)],
    )


def test_unrelated_code_is_left_plain():
    assert [*map(picked, compare("return total", "raise Refused(order.id)"))] == [[], []]


@given(CODE, CODE)
def test_nothing_but_blanks_is_lost_or_added(before, after):
    for code, pieces in zip((before, after), compare(before, after), strict=True):
        assert "".join(text for text, _ in pieces).split() == code.split()
