"""Passing over files that lack a rule's words must never lose a match."""

import json
import random

from memory_engine import Rule
from memory_engine.rules.literals import may_match
from memory_engine.rules.running import Runner

PIECES = ["os", r"\.", "path", "s?", "(load|dump)", "(?:safe_)?", r"\b", r"\w*", "x*", "|", "[a-z]"]
NAMES = ["os.path", "os.paths", "load", "safe_load", "dump.os", "o", "path", "ospath", "os.load"]


def test_a_file_is_passed_over_only_if_the_rule_cannot_match():
    chance, passed_over = random.Random(3), 0
    for _ in range(300):
        regex = "".join(chance.choices(PIECES, k=chance.randint(1, 4))) + chance.choice(["", "?"])
        rule = Rule("python", json.dumps({"rule": {"kind": "call", "regex": regex}}))
        text = f"{chance.choice(NAMES)}()\n"
        if not may_match(rule, text):
            passed_over += 1
            assert not Runner().run([rule], text, "python", always=True), (regex, text)
    assert passed_over > 50
