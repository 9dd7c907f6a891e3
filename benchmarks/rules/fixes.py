"""Rules that the configured model writes from real fixes."""

import json
import random
from collections import Counter
from functools import cache
from pathlib import Path

from app.learner.fix_rules import FixRule, fixing_part, rule_of_fix, says_fix
from app.learner.siblings import confirmed_siblings, nearest_matches
from app.memory.checkout import CheckoutFiles
from app.models import Model, ModelError
from app.runs import Recorder
from memory_engine import Change
from memory_engine.code.git import Repository
from memory_engine.rules.breaches import BreachFinder, applying

REPEATS = Path(__file__).parent.parent / "quality" / "repeats.jsonl"
SAMPLED_COMMITS = 1_500
SEED = 11


def repeats(repositories: dict[str, Repository], model: Model) -> Counter[str]:
    """For each real repeat: does the rule of the earlier fix, and nothing else, match its line?"""

    @cache
    def written(name: str, commit: str) -> FixRule | str:
        (change,) = repositories[name].changes_of([commit])
        fix = fixing_part(change)
        return _rule(repositories[name], fix, model) if fix else "not taken for a fix"

    totals: Counter[str] = Counter()
    for case in map(json.loads, REPEATS.read_text().splitlines()):
        if case["repo"] not in repositories:
            continue
        found = written(case["repo"], case["lesson"])
        if isinstance(found, str):
            totals[found] += 1
            continue
        path, text = case["path"], repositories[case["repo"]].read(case["offender"], case["path"])
        breaches = BreachFinder().find(applying([found.lesson.as_lesson()], path), path, text or "")
        fires = any(breach.first <= case["line"] <= breach.last for breach in breaches)
        totals["fires on the line" if fires else "misses the line"] += 1
    return totals


def sweeps(repositories: dict[str, Repository], model: Model, fixes: int) -> Counter[str]:
    """Sweeps random fixes, and prints each that would be posted as a line of JSON, for a judge."""
    totals: Counter[str] = Counter()
    for name, repository in repositories.items():
        changes = repository.changes("HEAD", SAMPLED_COMMITS)
        said = (change for change in changes if says_fix(change.title, change.description))
        every = list(filter(None, map(fixing_part, said)))
        for fix in random.Random(SEED).sample(every, fixes // len(repositories)):
            totals[_sweep(name, repository, fix, model)] += 1
    return totals


def _sweep(name: str, repository: Repository, fix: Change, model: Model) -> str:
    found, files = _rule(repository, fix, model), CheckoutFiles(repository, fix.commit)
    if isinstance(found, str):
        return found
    matches = nearest_matches(fix, found.standing or [], files)
    try:
        places = confirmed_siblings(fix, found.lesson, matches, files, model, Recorder())
    except ModelError:
        return "unanswered"
    if not places:
        return "matches refuted" if matches else "rule with no match"
    posted = {"repo": name, "commit": fix.commit, "lesson": found.lesson.text}
    print(json.dumps(posted | {"places": [place.model_dump() for place in places]}))
    return "posted"


def _rule(repository: Repository, fix: Change, model: Model) -> FixRule | str:
    files, steps = CheckoutFiles(repository, fix.commit), Counter[str]()
    recorder = Recorder(lambda step: steps.update([step.kind]))
    try:
        found = rule_of_fix(fix, files, files, model, recorder)
    except ModelError:
        return "unanswered"
    return found or ("failed its check" if steps["dropped"] else "declined")
