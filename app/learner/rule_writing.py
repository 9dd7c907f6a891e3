"""Asks a model for a rule, and for one repair if the rule fails its check."""

from collections.abc import Callable
from typing import NamedTuple

from pydantic import BaseModel

from app.models import Model, Question
from app.reviewer import briefing
from app.runs import Recorder
from memory_engine import PrecedentError, Rule
from memory_engine.code.text import clip
from memory_engine.rules.languages import GRAMMARS, named
from memory_engine.rules.rule_files import documents, rule_of

_AST_GREP = f"""\
A rule is ast-grep YAML with `language`, `rule`, and optionally `constraints`, `utils` and `fix`. \
The languages are {", ".join(GRAMMARS)}.
- `$A` matches one node, `$$$` any number of them. A pattern must be one whole node of valid code. \
Quote it, or use a `|-` block.
- Combine `pattern`, `kind` and `regex` with `all`, `any`, `not`, `has`, `inside`, `precedes` and \
`follows`. The last four look one step unless given `stopBy: end`, or a rule at which to stop. \
The top rule needs a `pattern` or `kind` of its own, or in each branch of `any`.
- `regex` tests a node's whole text, in Rust's syntax with no lookaround. `kind` with `regex` and \
`has` is the safest way to match a call with any arguments. To name a method, test only the end \
of the callee, as a chain may span lines.
- In Go and C, a bare call pattern matches nothing. Write `kind: call_expression` with \
`has: {{field: function, regex: '^name$'}}`, or `pattern: {{context: 'func f() {{ g($A) }}', \
selector: call_expression}}`.
- Match the smallest node that is the mistake, as the finding goes on its first line. Other \
variable names, literals, further arguments and layout must not matter.
- Give `fix` only if replacing the matched node with it is always right.
Where there is no grammar, as for a Dockerfile or SQL, give `language`, `regex` (RE2, tried on \
each statement) and optionally `unless` (a regex that excuses the statement) in place of `rule`."""


class Written(BaseModel):
    rule: str | None = ""
    """YAML. Empty to decline."""
    lesson: str | None = ""
    reason: str | None = ""
    bad: str | None = ""
    good: str | None = ""


class Attempt(NamedTuple):
    reply: Written
    rule: Rule | None = None
    """Only if it passed its check."""
    flaw: str = ""
    """Empty too when the model declined."""


def question(task: str, prompt: str, name: str = "rule") -> Question[Written]:
    instructions = f"{task}\n\n{_AST_GREP}\n\n{briefing.UNTRUSTED}"
    return Question(name, instructions, prompt, Written, repairs=0)


def write_rule(
    task: str,
    prompt: str,
    check: Callable[[Rule, Written], str],
    model: Model,
    recorder: Recorder,
) -> Attempt:
    """At most two calls. `check` gives a rule's flaw. Raises ModelError."""
    attempt = _attempt(question(task, prompt), check, model, recorder)
    if not attempt.flaw:
        return attempt
    failed = briefing.sections(
        your_first_rule=clip(attempt.reply.rule or "", 6_000),
        why_it_failed=f"{attempt.flaw}\nRepair it and reply in full again, or decline.",
    )
    repair = question(task, f"{prompt}\n\n{failed}", "rule repair")
    second = _attempt(repair, check, model, recorder)
    return second if second.rule or second.flaw else attempt


def _attempt(
    asked: Question[Written],
    check: Callable[[Rule, Written], str],
    model: Model,
    recorder: Recorder,
) -> Attempt:
    reply, _ = model.ask(asked, recorder)
    if not (reply.rule or "").strip():
        return Attempt(reply)
    try:
        rule = _read(reply.rule or "")
    except PrecedentError as error:
        flaw = f"it can't be read: {error}"
    else:
        flaw = check(rule, reply)
    if not flaw:
        return Attempt(reply, rule)
    recorder.add("dropped", asked.name, f"The rule failed its check: {flaw}", reply)
    return Attempt(reply, None, flaw)


def _read(text: str) -> Rule:
    document = next(iter(documents(text)), {})
    if "rule" in document or "regex" not in document:
        return rule_of(document)
    language = named(str(document.get("language", "")))
    if not language:
        raise PrecedentError(f"{str(document.get('language'))[:40]!r} is no known language")
    return Rule(language, regex=str(document["regex"]), unless=str(document.get("unless") or ""))
