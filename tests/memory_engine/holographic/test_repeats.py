import pytest

from tests.support.mind import Mind, edit
from tests.support.mistakes import MISTAKES


@pytest.fixture(params=MISTAKES, ids=lambda mistake: mistake.title)
def taught(request):
    mistake, mind = request.param, Mind()
    mind.land(edit(f"src/pay.{mistake.suffix}", "", mistake.before), title="Add payments")
    return mistake, mind, mind.land(mistake.fix(), title=mistake.title)


def test_the_same_mistake_elsewhere_is_sure_and_cites_the_fix(taught):
    mistake, mind, fix = taught
    for line in mistake.repeats:
        found = [(m.line, m.relation, m.precedents[0].id) for m in mind.sure(mistake.adding(line))]
        assert found == [(3, "repeats", fix.id)], line


def test_the_corrected_line_and_unrelated_ones_are_left_alone(taught):
    mistake, mind, _ = taught
    for line in mistake.fine:
        assert mind.sure(mistake.adding(line)) == [], line
