from concurrent.futures import ThreadPoolExecutor

from app.durability.lease import Lease


def test_one_of_many_takes_a_free_lease(bucket):
    leases = [Lease(bucket, f"instance-{number}", 600) for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(Lease.renew, leases)) == 1


def test_a_released_lease_passes_on_at_once(bucket):
    old, new = Lease(bucket, "old", 600), Lease(bucket, "new", 600)
    assert [old.renew(), new.renew()] == [True, False]
    new.release()
    assert [old.renew(), new.renew()] == [True, False]
    old.release()
    assert [new.renew(), old.renew()] == [True, False]


def test_a_lease_runs_out_only_when_it_is_not_renewed(bucket):
    now = 0
    old, new = (Lease(bucket, name, 20, clock=lambda: now) for name in ("old", "new"))
    for now in (0, 15, 30):  # noqa: B007
        assert [old.renew(), new.renew()] == [True, False]
    now = 49
    assert not new.renew()
    now = 50
    assert [new.renew(), old.renew()] == [True, False]


def test_a_restart_on_the_same_folder_need_not_wait(bucket):
    assert [Lease(bucket, "same", 600).renew() for _ in range(2)] == [True, True]
