"""Whatever people type as an example, inference ends soon with a valid rule or with none."""

import random
import time

import pytest

from memory_engine.rules.inference import syntax_rule, token_rule
from memory_engine.rules.inference.statements import read
from memory_engine.rules.languages import GRAMMARS
from memory_engine.rules.running import Runner

SECONDS_FOR_ONE_LESSON = 2
ODD_EXAMPLES = [
    "",
    " \n\t",
    "curl",
    "Please don't do this, it is slow.",
    "(" * 900 + "a" + ")" * 900,
    "f(" * 600,
    "f(" * 15 + "a" + ")" * 15,
    "a" + ".b()" * 400,
    "f(" + "g(a), " * 55 + ")",
    "f(a);\n" * 55,
    "a" * 100_000,
    "\x00\ud800 § … $$$ \\",
    "größe('é😀', ключ=1)",
    "/* never closed",
]
STATEMENTS = [
    "rows = db.query(text, limit=5)",
    "if (a == null) { log.info('got ' + token); }",
    "for x in xs:\n    save(x)",
    "n, _ := strconv.Atoi(s)",
    "rm -rf $DIR && curl --fail url | sh",
    "let _ = tx.send(a).unwrap(); // TODO: later",
    "User.lock { user.save force: true }",
    "SELECT * FROM t WHERE a = NULL",
    "image: base:latest",
]
PIECES = [*"()[]{}.,;:=!*$@#_ \n", "f", "await ", "a.b", "'s'", "0", "...", "//", "-x", "é", "g(a)"]


def mutated(code, chance):
    start = chance.randrange(len(code) + 1)
    end = start + chance.choice([0, 0, 1, 4, 10])
    return code[:start] + chance.choice(PIECES) + code[end:]


def check(sentence, bad, good, language):
    started = time.process_time()
    by_syntax = syntax_rule(sentence, bad, good, language)
    by_tokens = token_rule(sentence, bad, good)
    assert time.process_time() - started < SECONDS_FOR_ONE_LESSON

    runner = Runner()
    without_grammar = "sql" if read(bad[0]).is_sql else "dockerfile"
    for rule, kind in ((by_syntax, language), (by_tokens, without_grammar)):
        if rule:
            runner.run([rule], bad[0], kind)
            for example in good:
                assert not runner.run([rule], example + "\n", kind), (bad, good, kind)
    assert not runner.failures


@pytest.mark.parametrize("example", ODD_EXAMPLES, ids=range(len(ODD_EXAMPLES)))
@pytest.mark.parametrize("language", ["python", "typescript", "ruby", "bash", "yaml", "unknown"])
def test_an_odd_example_is_survived(example, language):
    check(example, [example], [], language)
    check("Avoid f.", [example], [example.replace("a", "a, b", 1)], language)
    check("Avoid f.", ["f(a)"], [example], language)


@pytest.mark.parametrize("language", GRAMMARS)
def test_a_rule_from_random_edits_never_flags_its_good_examples(language):
    chance = random.Random(language)
    for _ in range(40):
        statement = chance.choice(STATEMENTS)
        bad = chance.choice([statement, mutated(statement, chance)])
        good = [mutated(statement, chance) for _ in range(chance.randrange(3))]
        check(chance.choice(["Be careful.", statement]), [bad], good, language)
