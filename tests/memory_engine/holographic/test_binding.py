import doctest
import runpy
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from memory_engine.holographic import binding
from memory_engine.holographic.binding import atom, bind, bundle, role, similarity, unbind
from memory_engine.holographic.resonance import signs, sweep


def names(count):
    return st.lists(st.text(), min_size=count, max_size=count, unique=True)


@given(names(3))
def test_binding_commutes_associates_and_distributes_over_a_bundle(three):
    a, b, c = map(atom, three)
    assert np.allclose(bind(a, b), bind(b, a), atol=1e-5)
    assert np.allclose(bind(bind(a, b), c), bind(a, bind(b, c)), atol=1e-5)
    assert np.allclose(bind(a, bundle(b, c)), bundle(bind(a, b), bind(a, c)), atol=1e-5)


@given(names(2))
def test_a_bundle_is_like_its_parts_and_a_binding_like_neither(two):
    a, b = map(atom, two)
    assert similarity(bundle(a, b), a) > 0.6
    assert abs(similarity(bind(a, b), a)) < 0.25
    assert abs(similarity(a, b)) < 0.2


@given(st.text(), st.text())
def test_unbinding_a_role_gives_back_exactly_what_was_bound(label, value):
    assert np.allclose(unbind(bind(role(label), atom(value)), role(label)), atom(value), atol=1e-5)


@given(names(8), st.integers(0, 2**32))
def test_eight_pairs_survive_the_loss_of_three_dimensions_in_ten(eight, seed):
    record = bundle(*(bind(role(name), atom(name)) for name in eight))
    record *= np.random.default_rng(seed).random(len(record)) > 0.3
    known = signs(np.array([atom(name) for name in eight]))
    found = [sweep(signs(unbind(record, role(name))), known).argmax() for name in eight]
    assert found == list(range(8))


def test_the_example_runs(capsys):
    runpy.run_path(Path(__file__).parents[3] / "examples" / "holographic_memory.py")
    answers = [line.rpartition(": ")[2] for line in capsys.readouterr().out.splitlines()]
    assert answers == ["Fix the CPU spike", "incident 2", "outage", "double charge"]


def test_the_docstrings_examples_hold():
    failed, attempted = doctest.testmod(binding)
    assert attempted
    assert not failed
