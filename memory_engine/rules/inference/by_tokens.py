"""A regex from examples, for files that have no grammar, such as a Dockerfile or SQL."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from memory_engine.glyph import Rule
from memory_engine.rules.inference.sentence import Sentence
from memory_engine.rules.inference.shapes import is_distinctive, word

_TOKEN = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'|\$\{?\w+\}?|-{0,2}\w+(?:-\w+)*|[=!<>]=+|[^\w\s]")
_GAP = r"(?s:.*?)"
_COMMAND_WORDS = 3


def token_rule(text: str, bad: Sequence[str], good: Sequence[str]) -> Rule | None:
    """None unless each bad example has a word to know it by."""
    sentence, regexes = Sentence(text), []
    cures: list[str] = []
    for number, code in enumerate(bad):
        correction = good[min(number, len(good) - 1)] if good else ""
        regex, cure = _regex(_TOKEN.findall(code), _TOKEN.findall(correction), sentence)
        if not regex:
            return None
        regexes.append(regex)
        cures += filter(None, [cure])
    return Rule(regex="|".join(regexes), unless="|".join(cures)) if regexes else None


def _regex(wrong: list[str], right: list[str], sentence: Sentence) -> tuple[str, str]:
    """What a statement must have, and what excuses it."""
    steps = [s for s in SequenceMatcher(None, wrong, right, False).get_opcodes() if s[0] != "equal"]
    if not steps or len(wrong) > 200:
        return "", ""
    removed = [at for _, start, end, _, _ in steps for at in range(start, end)]
    added = [token for *_, start, end in steps for token in right[start:end] if token not in wrong]
    keep = {at for at in range(len(wrong)) if _is_fixed_word(wrong, at, sentence)}
    cure = ""
    if right and (
        gone := [at for at in removed if wrong[at] not in right and wrong[at][0] not in "$\"'"]
    ):
        # What went, and the token before it, which tells `SELECT *` from `COUNT(*)`.
        main = next((at for at in gone if at in keep), gone[0])
        keep = {at for at in keep if at < main} | {main}
        if (
            main
            and main - 1 not in keep
            and not wrong[main - 1][-1].isalnum()
            and wrong[main - 1] in ":.@"
        ):
            keep.add(main - 1)
    elif right:
        words = [token for token in added if token[-1].isalnum()]
        if not words:
            return "", ""
        cure = word(next((token for token in words if sentence.names(token)), words[0]))
        keep = {at for at in keep if at < steps[0][1] and not wrong[at].startswith("-")} or keep
    if not any(len(wrong[at]) > 1 and wrong[at][-1].isalnum() for at in keep):
        return "", ""
    regex, last = "", None
    for at in sorted(keep):
        is_tight = last == at - 1 and not (
            wrong[at][-1].isalnum() and wrong[last][-1].isalnum() and not wrong[last].isupper()
        )
        if last is not None:
            regex += r"\s*" if is_tight and not cure else _GAP
        regex, last = regex + word(wrong[at]), at
    if wrong[0].isupper():  # SQL and Dockerfiles take their keywords in either case.
        return f"(?i:{regex})", cure and f"(?i:{cure})"
    return regex, cure


def _is_fixed_word(tokens: list[str], at: int, sentence: Sentence) -> bool:
    """A keyword, command, flag or function: nothing that another use would rename."""
    token = tokens[at]
    if not token[-1].isalnum() or token[0] in "$\"'" or token.isdigit():
        return False
    is_called = tokens[at + 1 : at + 2] == ["("] and not any(
        t.isupper() and t.isalpha() for t in tokens[:at]
    )
    is_command = all(re.fullmatch(r"[\w-]+", t) for t in tokens[: at + 2]) and len(tokens) > 1
    is_command = is_command and at < _COMMAND_WORDS and (at == 0 or tokens[0] in ("RUN", "sudo"))
    is_flag = token.startswith("-")
    is_named = sentence.names(token) and (is_distinctive(token) or len(tokens) <= 2)
    return token.isupper() or is_called or is_command or is_flag or is_named
