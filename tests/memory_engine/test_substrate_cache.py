import threading
from concurrent.futures import ThreadPoolExecutor

from memory_engine import Memory
from tests.support.mind import change
from tests.support.mistakes import MISTAKES

MISTAKE = MISTAKES[0]
REPEAT = change(MISTAKE.adding(MISTAKE.repeats[0]))


def test_a_stalled_review_holds_up_no_other_project_and_no_shared_lesson():
    stalled, release = threading.Event(), threading.Event()

    def clock():
        """`examine` reads it while it holds the substrates."""
        if threading.current_thread().name.startswith("stalled"):
            stalled.set()
            release.wait(30)
        return 1.0

    with Memory(clock=clock) as memory, ThreadPoolExecutor(1, "stalled") as pool:
        first = memory.space("shared").learn("Keep it short.", path="**")
        slow = pool.submit(memory.space("one").examine, REPEAT)
        assert stalled.wait(30)
        second = memory.space("shared").learn("Name things well.", path="**")
        seen = memory.space("two").examine(REPEAT).lessons
        assert not slow.done()
        release.set()
        assert {lesson.id for lesson in seen} == {first.id, second.id}
        assert [lesson.id for lesson in slow.result().lessons] == [first.id]
