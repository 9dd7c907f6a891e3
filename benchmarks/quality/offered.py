"""How often the earlier fix is in the prompt that holds a repeat's line. No model is asked."""

from collections import Counter

from app.reviewer.case import gather
from app.reviewer.offers import offer_for
from app.reviewer.parts import MAX_PARTS, split
from app.reviewer.project import DEFAULT_SETTINGS
from benchmarks.quality.corpus import Corpus
from memory_engine import Change, Memory
from memory_engine.rules.repository import NO_RULES


def offered(corpus: Corpus) -> Counter[str]:
    total, unlearned = Counter[str](), list[Change]()
    with Memory() as memory:
        space = memory.space()
        for change in corpus.repository.changes_of(corpus.commits):
            for repeat in (each for each in corpus.repeats if each.offender == change.commit):
                space.learn_changes(unlearned)
                unlearned = []
                case = gather(change, space, "any", DEFAULT_SETTINGS, 10, None, None, NO_RULES)
                parts = split(case.change.files, case.recollection.matches)[:MAX_PARTS]
                holding = (p for p in parts if (repeat.path, "new", repeat.line) in p.places)
                shown = {p.commit for part in holding for p in offer_for(part, case).precedents}
                total.update({"offered": bool(shown & repeat.fixes), "of offered": 1})
            unlearned.append(change)
    return total
