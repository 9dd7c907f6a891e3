"""A change that says that it takes an earlier one back is not told so as a finding."""

import re
from collections import Counter
from dataclasses import replace

from memory_engine.code.change import Change
from memory_engine.code.intent import is_revert
from memory_engine.code.text import one_line
from memory_engine.code.tokens import compound_names
from memory_engine.detectors.interface import name_of, title_of
from memory_engine.glyph import Match, Precedent
from memory_engine.index.terms import stems
from memory_engine.search.references import as_reference

_REMOVES = re.compile(
    r"(?i)\b(?:remov(?:e[sd]?|ing|als?)|drop(?:s|ped|ping)?|delet(?:e[sd]?|ing)|disabl(?:e[sd]?|ing)"
    r"|(?:get|got) rid of|take out|stop using|no more)\b"
)
_REPLACES = re.compile(
    r"(?i)\b(?:replac\w+|instead of|chang\w+ \S+ to|switch\w* from|stop using)\b"
)
_NEGATED = re.compile(
    r"(?i)(?:n['\u2019]t|\bnot|\bnever|\bstop|\bavoid|\bprevent|\bfix\w*|\bwhen)\b"
)
_BLAMES = r"\b(?:(?:caused|introduced|broken) (?:by|in)|regression (?:from|in)|supersedes)\b"
_TAKES_BACK = r"(?<!not )(?<!n't )\b(?:revert\w*|undo\w*|(?:back|roll)\w* ?(?:out|back))\b"
_ITEM = r"(?:https?://\S+/|[\w./-]*[!#])\d+\b|(?:https?://\S+/)?\b[0-9a-f]{7,64}\b"
_REFERENCE = re.compile(
    rf"(?i)(?:{_TAKES_BACK}|{_BLAMES})[^\n.]{{0,40}}?(?<![\w/])((?:(?:{_ITEM})(?:,? and |, | )?)+)"
)
_BY_TITLE = re.compile(rf"(?i){_TAKES_BACK} (?=[\"“])(.*)")
_BARE_NUMBER = re.compile(r"(?<!\w!)(?<!/)\b\d{2,}\b(?! [a-z]{3,}s\b)")
"""As in "Revert MR 12". It is no other project's, and no count such as "12 files"."""
_CUT = re.compile(r'"([^"]{15,}?) ?(?:…|\.\.\.)"')
_STRAIGHT = str.maketrans("“”", '""')
_PREVIOUS = re.compile(r"(?i)\b(?:previous|last|latest)\b")
_BRANCH = re.compile(r"Merge branch '")
_QUOTED = re.compile(r'["“](.+)["”]')
_NUMBER = re.compile(r"\s*\([!#]\d+\)")
_SCOPE = re.compile(r"^\W*[\w/().,-]+:")
_FILLER = re.compile(
    r"(?i)^\W*[\w/().,-]+:|\b(?:fix\w*|support|unused|unneeded|obsolete|old|now|again|changes?)\b"
    r"|\b(?:since|because|as it|which|that)\b.*"
)


def without_declared(matches: list[Match], change: Change, latest: str) -> list[Match]:
    """Of each change that it names, one `reverts` match is left. Other matches stay as they are.

    `latest` is the id of the change that landed last.
    """
    implied = _implied(matches, change, latest)
    named: dict[str, Match] = {}
    for match in matches:
        earlier = match.precedents[0]
        undoes = match.relation == "undoes"
        if match.relation != "breaks" and (
            earlier.id == implied or _names(change, earlier, undoes)
        ):
            message = f"This takes back {name_of(earlier)}: {title_of(earlier)}"
            note = replace(match, relation="reverts", sure=False, message=message)
            named.setdefault(earlier.id, replace(note, precedents=(earlier,)))

    kept = []
    for match in matches:
        if match.precedents[0].id not in named:
            others = tuple(each for each in match.precedents if each.id not in named)
            kept.append(replace(match, precedents=others))
    return [*named.values(), *kept]


def _implied(matches: list[Match], change: Change, latest: str) -> str:
    """What a revert means that names only a branch, or "the last change"."""
    undone = Counter(match.precedents[0].id for match in matches if match.relation == "undoes")
    if not (is_revert(change.title) and undone):
        return ""
    if _BRANCH.search(change.title) and not _REFERENCE.search(change.description):
        return undone.most_common(1)[0][0]
    return latest if _PREVIOUS.search(change.title) else ""


def _names(change: Change, earlier: Precedent, undoes: bool) -> bool:
    title = _NUMBER.sub("", one_line(change.title))
    lists = _REFERENCE.findall(f"{change.title}\n{change.description}")
    if any(_refers_to(item, earlier) for items in lists for item in re.findall(_ITEM, items)):
        return True
    if is_revert(title) and earlier.source.lstrip("!") in _BARE_NUMBER.findall(title):
        return True
    if any(_quotes(rest, earlier) for rest in _BY_TITLE.findall(change.description)):
        return True
    if is_revert(title) and _QUOTED.search(title):
        return _quotes(title, earlier)
    opening = change.description.strip().partition("\n")[0].partition(". ")[0]
    said = [title, opening] if _REMOVES.match(opening) else [title]
    return undoes and any(_describes(text, earlier) for text in said)


def _refers_to(item: str, earlier: Precedent) -> bool:
    if item.startswith(("!", "#")) and (item == earlier.source or f"({item})" in earlier.text):
        return True
    reference = as_reference(item)
    if not reference:
        return False
    if reference.name != earlier.source:
        return earlier.id.startswith(reference.name)
    return (
        not (reference.project and earlier.url) or f"/{reference.project}/" in earlier.url.lower()
    )


def _quotes(text: str, earlier: Precedent) -> bool:
    """Whether it quotes the earlier title, whole or cut short. A revert of a revert does not."""
    title = _NUMBER.sub("", one_line(earlier.text)).casefold().translate(_STRAIGHT)
    text = _NUMBER.sub("", text).casefold().translate(_STRAIGHT)
    quotation = text[text.index('"') :] if '"' in text else ""
    if is_revert(quotation) and not is_revert(title):
        return False
    is_whole = quotation.startswith(f'"{title}"') or f' and "{title}"' in quotation
    return is_whole or any(map(title.startswith, _CUT.findall(quotation)))


def _describes(title: str, earlier: Precedent) -> bool:
    """Whether the title's object is mostly the earlier change's subject, or code that it added."""
    brought_in = set(compound_names(earlier.after)) - set(compound_names(earlier.before))
    if _REPLACES.search(title) and brought_in.intersection(compound_names(title)):
        return True
    subject = stems(f"{earlier.text} {earlier.path}")
    added = stems(earlier.after) - stems(earlier.before)
    if is_revert(title):
        said = stems(_FILLER.sub(" ", re.sub(_TAKES_BACK, " ", title, flags=re.I)))
    elif (verb := _REMOVES.search(title)) and not _NEGATED.search(
        _SCOPE.sub("", title[: verb.start()])
    ):
        said = stems(_FILLER.sub(" ", title[verb.end() :]))
        # "Remove logging" does not announce that a slow log line comes back.
        if earlier.before and not said & added:
            return False
    else:
        return False
    if said & added:  # The line that holds it says which one is meant: "the request timeout".
        subject |= stems(earlier.after)
    return 2 * len(said & (subject | added)) > len(said)
