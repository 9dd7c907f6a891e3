"""What a merged branch's commits say, for a merge that gives no reason of its own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from memory_engine.code.change import Change
from memory_engine.code.intent import is_housekeeping, reverted_commits
from memory_engine.code.message import Message, read_message
from memory_engine.code.reasons import says_nothing
from memory_engine.code.text import clip

MAX_BRANCH_COMMITS = 50
"""A longer branch is a release or a catch-up, which has no one reason."""
MAX_CHARACTERS = 2_000

# Steps on the way to a merge. They are about the branch, and not about the product.
_STEP = re.compile(
    r"(?i)(?:fixup|squash|amend)!|merge\b|wip\b|\S+$|(?:update|add|edit) \S+\.\w+$"
    r"|.*\b(?:suggestions?|feedback|review(?:ers?)?|nits?|rebas\w+|changelog|pre-commit|tests?)\b"
    r"|(?:\w+ )?fix\w*:? (?:\w+ ){0,2}(?:lint\w*|ci|build|format\w*|style|typing|docs?|conflicts)\b"
)


def with_branch_reason(merge: Change, branch: Mapping[str, str]) -> Change:
    """`branch` has each commit's message by its id, newest first."""
    if len(branch) > MAX_BRANCH_COMMITS:
        return merge
    messages = _not_taken_back(branch)[::-1]
    explained = [message for message in messages if not says_nothing(message.description)]
    paragraphs = []
    for message in explained:
        if message.title not in merge.title:
            paragraphs.append(message.title)
        paragraphs.append(message.description)
    subjects = [m.title for m in messages if m not in explained and _adds_to(merge.title, m.title)]
    paragraphs.append("\n".join(dict.fromkeys(subjects)))
    reason = clip("\n\n".join(dict.fromkeys(paragraphs)).strip(), MAX_CHARACTERS)
    if says_nothing(reason):
        return merge
    return replace(merge, description=f"{reason}\n\n{merge.description}".strip(), from_branch=True)


def merged_branches(
    commits: Iterable[str], parents: Mapping[str, Sequence[str]]
) -> dict[str, set[str]]:
    """For first-parent commits, oldest first, the others of `parents` that each brought in."""
    seen: set[str] = set()

    def unseen_ancestors(tips: Sequence[str]) -> set[str]:
        found, waiting = set(), list(tips)
        while waiting:
            commit = waiting.pop()
            if commit in parents and commit not in seen:
                seen.add(commit)
                found.add(commit)
                waiting += parents[commit]
        return found

    branches = {}
    for commit in commits:
        own = parents.get(commit, ())
        unseen_ancestors(own[:1])
        branches[commit] = unseen_ancestors(own[1:])
    return branches


def _not_taken_back(branch: Mapping[str, str]) -> list[Message]:
    """Without the commits that the branch itself reverts, those reverts, and its own merges."""
    kept, reverted = [], set()
    for commit, text in branch.items():
        if commit in reverted or text.startswith("Merge "):
            continue
        if own := branch.keys() & reverted_commits(text):
            reverted |= own
        else:
            kept.append(read_message(text))
    return kept


def _adds_to(title: str, subject: str) -> bool:
    is_repeated = subject.casefold().rstrip(".") in title.casefold()
    return not (is_repeated or _STEP.match(subject) or is_housekeeping(subject))
