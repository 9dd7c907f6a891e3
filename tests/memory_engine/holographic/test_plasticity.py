from memory_engine import Memory, Outcome
from tests.support.mind import change
from tests.support.mistakes import MISTAKES

YEAR = 365 * 86_400
MISTAKE = MISTAKES[0]
REPEAT = change(MISTAKE.adding(MISTAKE.repeats[0]))


def judge(space, verdict, glyph_ids, times=1):
    space.record(Outcome(f"{verdict}-{n}", verdict, 1.0, tuple(glyph_ids)) for n in range(times))


def test_acceptance_strengthens_and_a_noisy_fix_mutes_itself_unless_pinned(space):
    fix = change(MISTAKE.fix(), title=MISTAKE.title)
    space.learn_changes([fix])
    new = space.standing(fix.commit).strength
    judge(space, "accepted", [fix.commit])
    assert space.standing(fix.commit).strength > new
    judge(space, "dismissed", [fix.commit], 3)
    assert space.standing(fix.commit).muted
    assert space.examine(REPEAT).matches == ()
    space.edit(fix.commit, pinned=True)
    assert [match.sure for match in space.examine(REPEAT).matches] == [True]


def test_time_fades_an_idle_change_but_never_a_lesson_or_what_is_pinned_or_used():
    now = 1.0
    with Memory(clock=lambda: now) as memory:
        space = memory.space()
        idle, pinned, used = (change(m.fix(), title=m.title) for m in MISTAKES[:3])
        space.learn_changes([idle, pinned, used])
        space.edit(pinned.commit, pinned=True)
        space.learn("Amounts are whole cents")
        now = 6 * YEAR
        space.use([used.commit])
        assert space.faded() == [idle.commit]
        assert any(match.sure for match in space.examine(REPEAT).matches)


def test_decay_weakens_at_once_what_is_not_pinned(space):
    plain, pinned = space.learn("Amounts are whole cents"), space.learn("Retries reuse their key")
    space.edit(pinned.id, pinned=True)
    space.decay(0.5)
    assert [round(space.standing(g.id).strength, 2) for g in (plain, pinned)] == [0.75, 1.0]


def test_lessons_accepted_together_become_neighbours_and_lift_each_other(space):
    broken = space.learn("Keep whole objects out of logs", bad="JSON.stringify(x)")
    first, second = (space.learn(f"A refund needs an order {n}") for n in ("number", "owner"))
    space.record([Outcome("alone", "accepted", 1.0, (first.id,))])
    judge(space, "accepted", [broken.id, second.id])
    assert [(n.label, n.id) for n in space.neighbours(broken.id)] == [("used-together", second.id)]
    assert [p.id for p in space.examine(REPEAT).lessons] == [broken.id, second.id, first.id]


def test_a_changed_verdict_counts_once(space):
    fix = change(MISTAKE.fix(), title=MISTAKE.title)
    space.learn_changes([fix])
    judge(space, "dismissed", [fix.commit], 3)
    assert space.examine(REPEAT).matches == ()
    space.record(Outcome(f"dismissed-{n}", "accepted", 2.0, (fix.commit,)) for n in range(3))
    standing = space.standing(fix.commit)
    assert (standing.raised, standing.accepted, standing.dismissed) == (3, 3, 0)
    assert [match.sure for match in space.examine(REPEAT).matches] == [True]
