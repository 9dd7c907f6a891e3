from collections import Counter

from app.jobs.shares import YIELD_SECONDS, Entry, Shares

NOW = 1000


def jobs(project, count, queue="live", worker=""):
    """Each in a partition of its own. With a worker, they are running."""
    names = [f"{project}!{queue}{worker}{number}" for number in range(count)]
    return [Entry(name, queue, project, name, 1, NOW, bool(worker), worker) for name in names]


def started(entries, now=NOW):
    return Counter(entry.project for entry in Shares().choose(entries, "me", now))


def test_one_project_leaves_places_to_others():
    assert started(jobs("a", 24)) == {"a": 4}
    assert started(jobs("a", 4, worker="me") + jobs("a", 20) + jobs("b", 5)) == {"b": 2}
    assert started(jobs("a", 24) + jobs("b", 24)) == {"a": 3, "b": 3}


def test_a_project_with_nothing_running_gets_a_spare_place_up_to_the_ceiling():
    hanging = jobs("a", 4, worker="me") + jobs("b", 2, worker="me") + jobs("b", 9)
    assert started(hanging + jobs("c", 3)) == {"c": 1}
    crowd = [job for project in range(50) for job in jobs(str(project), 1)]
    assert started(hanging + crowd).total() == 6


def test_another_workers_jobs_take_no_place_but_keep_their_partition():
    elsewhere = jobs("a", 4, worker="other")
    behind = elsewhere[0]._replace(id="behind", place=2, is_chosen=False, worker="")
    assert started([*elsewhere, behind, *jobs("a", 2)]) == {"a": 2}


def test_a_job_that_waits_for_its_retry_holds_up_its_partition_only():
    first, other = jobs("a", 2)
    retry, later = first._replace(due=NOW + 5), first._replace(id="later", place=2)
    assert Shares().choose([later, retry, other], "me", NOW) == [other]
    assert Shares().choose([later, retry], "me", NOW + 5) == [retry]


def test_background_work_goes_round_the_projects():
    shares, order = Shares(), ""
    waiting = [job for project in "abc" for job in jobs(project, 3, "background")]
    while waiting:
        (chosen,) = shares.choose(waiting, "me", NOW)
        waiting.remove(chosen)
        order += chosen.project
    assert order == "abcabcabc"


def test_other_work_gives_way_to_live_jobs_but_not_for_ever():
    other_work = jobs("a", 1, "follow-up") + jobs("c", 1, "background")
    backlog = jobs("a", 4, worker="me") + jobs("a", 1)
    assert started(backlog + other_work) == {"c": 1}
    full = backlog + jobs("b", 2, worker="me")
    assert started(full + other_work) == {}
    assert started(full + other_work, NOW + YIELD_SECONDS) == {"a": 1, "c": 1}
