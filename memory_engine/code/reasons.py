"""The part of a description that is worth quoting as a change's reason."""

import re

from memory_engine.code.local_paths import without_local_paths

_PASSES = 4
"""One removal can uncover another, as when a comment stood before a quick action."""

_CODE = r"^ {0,3}(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)|`[^`\n]++`"
_COMMANDS = (
    r"(?:un|re)?(?:approve|assign(?:_reviewer)?|label|lock|subscribe)|(?:add|clear|copy|remove|set)_\w+"
    r"|award|blocked_by|blocks|cc|clone|close|confidential|done|draft|due|duplicate|epic|estimate"
    r"|health_status|iteration|labels|merge|milestone|move|promote|react|ready|rebase|relate|reopen"
    r"|request_review|reviewer|run_pipeline|severity|ship|shrug|spend|spend_time|spent|submit_review"
    r"|tableflip|target_branch|title|todo|unlink|weight|wip|zoom"
)
# A line may also start with a folder or a route, so an unknown command must name people or labels.
_QUICK_ACTION = rf"^ {{0,3}}/(?:(?i:{_COMMANDS})(?: .*)?|\w+ +[@~%][\w\"].*)$\n?"
_CHECKBOX = r"[ \t]*+(?:[-*+]|\d+\.) +\[[ xX~]?\](?: .*)?$\n?"
_LABEL = r"(?:\*\*[^a-z*\n][^*\n]{0,80}(?<![.!])\*\*:?|\w[\w ()/'-]{0,40}:) *$"
_HEADING = r"#{1,6}(?:[ \t].*)?$"
_TEMPLATE = (
    r"^ {0,3}<!--(?s:.*?)(?:-->|\Z)|<!--(?s:(?!<!--).)*?-->",
    rf"^(?:[-*+] .{{1,40}}\n(?= {_CHECKBOX}))?{_CHECKBOX}",
    rf"^(?:# )?Conflicts:\n+(?:#?[ \t]+\S.*\n?)+|^{_HEADING}\n?",
    rf"^{_LABEL}(?=\s*+(?:\Z|^{_HEADING}|^\*\*.*\*\*:? *$))",
    r"^> .*\b(?i:(?:merge|pull) request template)\b.*\n?(?:>.*\n?)*",
    r"^(?i:n/a|none|tbd|todo|(?:closes|fixes|resolves|related to):? *#?|[-*_=.]+|%\{\w+\})\.? *$",
    r"!\[[^\]\n]{0,200}\]\(\S{0,500}\)",
)
# Reviews name changes, never people.
_CREDIT = r"^(?i:(?:[\w-]+-(?:by|to)(?: on \w+)?|cc|change-id): |cc @).*\n?"
_CONVERSION = r"^(?:--HG--(?:\n(?:extra|rename|branch) : .*)*|git-svn-id: .*)$\n?"
"""What a tool noted when it brought the history over from Mercurial or Subversion."""

_IN_DESCRIPTIONS = re.compile(
    "|".join([f"(?P<code>{_CODE})", _QUICK_ACTION, _CREDIT, _CONVERSION, *_TEMPLATE]), re.M
)
_IN_ANY_TEXT = re.compile(f"(?P<code>{_CODE})|{_QUICK_ACTION}", re.M)
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n){2,}")
_BOOKKEEPING = re.compile(
    r"https?://\S+|(?<![\w./-])[\w./-]*+[#!&]\d+|\b[A-Z]{2,10}-\d+|\[(?:ci skip|skip ci)\]"
    r"|cherry picked from commit \w+|^changelog: \w+"
    r"|\b(?:(?:close|resolve)[sd]?|fix(?:e[sd])?|relate[sd] to|refs?|references|see|issues?|and)\b",
    re.I | re.M,
)


def reason_of(description: str) -> str:
    """Without quick actions, credits, local paths and what a template leaves. Code stays."""
    return _without(_IN_DESCRIPTIONS, description.replace("\r\n", "\n")).strip()


def quotable(text: str) -> str:
    """For words that someone wrote for Precedent: only quick actions and local paths go."""
    return _without(_IN_ANY_TEXT, text)


def says_nothing(reason: str) -> bool:
    """Whether it is empty, or only points elsewhere, as `Closes #12` does."""
    return not any(map(str.isalpha, _BOOKKEEPING.sub("", reason)))


def _without(unwanted: re.Pattern[str], text: str) -> str:
    for _ in range(_PASSES):
        rest = unwanted.sub(r"\g<code>", text)
        if rest == text:
            break
        text = _BLANK_LINES.sub("\n\n", rest).strip()
    return without_local_paths(text)
