import pytest

from app.memory.checkout import CheckoutFiles
from app.reviewer import review
from memory_engine import Match, Precedent, Recollection
from memory_engine.code.git import Repository
from memory_engine.detectors import examine
from tests.support.mind import edit
from tests.support.mistakes import MISTAKES

YAML = MISTAKES[2]


def test_a_new_detector_reads_changed_files_whole_and_words_its_own_finding(
    space, checkout, monkeypatch
):
    filler = "".join(f"step_{n}()\n" for n in range(20))
    start = f'token = "glpat-{"a1" * 10}"\n{filler}'
    checkout.commit("Start", {"pay.py": start, "other.py": "x = 1\n"})
    checkout.write({"pay.py": start + "finish()\n"})

    def first_line(probe, memory, read_file):
        assert read_file("other.py") is None
        said = f"The file starts with {read_file('pay.py').splitlines()[0]}"
        cited = (Precedent("house-style", "lesson", "Mind the first line"),)
        return Recollection(
            matches=(Match("pay.py", 22, "new", "breaks", True, 1, cited, True, said),)
        )

    monkeypatch.setattr(examine, "DETECTORS", [*examine.DETECTORS, first_line])
    repository = Repository(checkout.root)
    (finding,) = review(repository.change(), space, files=CheckoutFiles(repository)).findings
    assert (finding.line, finding.message) == (22, 'The file starts with token = "[redacted]"')


def test_forgetting_a_repeat_brings_its_fix_back_without_a_restart(mind):
    fix = mind.land(YAML.fix(), title=YAML.title)
    repeats = [
        mind.land(edit(f"m{n}.py", "", f"a{n} = yaml.load(b)"), title="Add") for n in range(30)
    ]
    again = YAML.adding(YAML.repeats[0])
    assert mind.sure(again) == []
    mind.space.forget(repeat.id for repeat in repeats)
    assert [match.precedents[0].id for match in mind.sure(again)] == [fix.id]


@pytest.mark.parametrize("correction", ["forget", "edit"])
@pytest.mark.parametrize("kind", ["change", "lesson"])
def test_a_corrected_glyph_no_longer_counts_in_any_score(mind, kind, correction):
    for mistake in MISTAKES:
        mind.land(mistake.fix(), title=mistake.title)
    mind.teach("Settings are never loaded with yaml.load")
    wrong = {
        "change": mind.land(edit("m.py", "", "a = yaml.load(b)"), title="Load settings"),
        "lesson": mind.teach("Load settings with yaml"),
    }[kind]
    again = YAML.adding(YAML.repeats[0])
    before = mind.examine(again)
    if correction == "forget":
        mind.space.forget([wrong.id])
    else:
        mind.space.edit(wrong.id, text="Something else")
    # Each of these also checks that a restart gives the same, scores included.
    assert mind.examine(again) != before
    assert wrong.id not in mind.recall("settings")
