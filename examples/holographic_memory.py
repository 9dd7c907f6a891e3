"""The engine as a library. Run it with `uv run python examples/holographic_memory.py`."""

import numpy as np

from memory_engine import Change, Memory, atom, bind, bundle, parse_diff, role, similarity, unbind

MONDAY = """\
--- a/payments.js
+++ b/payments.js
@@ -7 +7 @@
-logger.info("charged", JSON.stringify(payment));
+logger.info("charged", payment.id);
"""
TUESDAY = """\
--- a/refunds.js
+++ b/refunds.js
@@ -3,0 +4 @@
+logger.info("refunded", JSON.stringify(order));
"""
INCIDENTS = {
    "incident 1": {"service": "payments", "cause": "serialising", "effect": "cpu spike"},
    "incident 2": {"service": "payments", "cause": "retrying", "effect": "double charge"},
    "incident 3": {"service": "search", "cause": "retrying", "effect": "outage"},
}

# One-shot learning: a single fix is enough to recognise the mistake in another file.
with Memory() as memory:
    space = memory.space()
    space.learn_changes([Change(parse_diff(MONDAY), "Fix the CPU spike", commit="a" * 40)])
    for match in space.examine(Change(parse_diff(TUESDAY))).matches:
        print(f"{match.path}:{match.line} {match.relation}: {match.precedents[0].text}")

# A record is one vector: the bundle of its roles, each bound to a value.
records = {
    name: bundle(*(bind(role(field), atom(value)) for field, value in fields.items()))
    for name, fields in INCIDENTS.items()
}
values = {value: atom(value) for fields in INCIDENTS.values() for value in fields.values()}


def nearest(probe: np.ndarray, known: dict[str, np.ndarray]) -> str:
    return max(known, key=lambda name: similarity(probe, known[name]))


# Two things at once: each fits two incidents, and their bundle only one.
both = bundle(bind(role("service"), atom("payments")), bind(role("cause"), atom("retrying")))
print("Payments and retrying:", nearest(both, records))

# An analogy: find the role that a value has in one record, and unbind it from another.
its_role = unbind(records["incident 1"], atom("cpu spike"))
print("The CPU spike of incident 3:", nearest(unbind(records["incident 3"], its_role), values))

# Damage: no dimension holds any one fact, so losing 30% of them loses none.
damaged = records["incident 2"] * (np.random.default_rng(0).random(1024) > 0.3)
print("The effect of incident 2, after damage:", nearest(unbind(damaged, role("effect")), values))
