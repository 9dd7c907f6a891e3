import pytest

from app.memory.learn import Draft, each_line
from memory_engine import PrecedentError

CODE = '```python\n# Bad\n- eval(x)\n\n{"a": 1}\n```'
INDENTED = "\n".join(f"  {line}".rstrip() for line in CODE.split("\n"))


def lessons(text):
    return [draft.content for draft in each_line(text, Draft(""))]


@pytest.mark.parametrize(
    "text",
    [
        "Never call eval\nLog ids\n",
        "Never call\n  eval\n\nLog ids",
        "# Rules\n- Never call\n  eval\n- Log\nids\n",
        "Rules\r\n=====\r\n9. Never call\r\n   eval\r\n\r\n10) Log ids",
        "---\ntitle: Rules\n---\n<!-- Keep\nit short -->\n* [ ] Never call eval\n* [x] Log ids\n*",
        "    • Never call\n\teval\n    • Log ids".replace("\t", "      "),
        "> - Never call\n>   eval\n> - Log ids",
        "1.\xa0Never call\neval\n2.\xa0Log ids",
        "-\u3000Never call\neval\n-\u3000Log ids",
        "a. Never call\n   eval\nb. Log ids",
        "(1) Never call\neval\n(2) Log ids\n\n[wiki]: https://wiki.example",
        "1、Never call\n  eval\n2、Log ids",
        "Never call eval\n---\nLog ids",
        "Never call\neval\n\n## More\n+ Log ids",
    ],
)
def test_each_item_or_line_is_one_lesson(text):
    assert lessons(text) == ["Never call eval", "Log ids"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (f"- No eval\n{INDENTED}\n", f"No eval\n{CODE}"),
        (f"- No eval\n\n{CODE}\n", f"No eval\n{CODE}"),
        (f"No eval\n{CODE}\n", f"No eval\n{CODE}"),
        (f"- No eval\n\n**Bad:**\n{CODE}\n", f"No eval\n**Bad:**\n{CODE}"),
        ("- No eval\n\n      eval(x)\n\n  It runs\n  input.\n", "No eval\neval(x)\nIt runs input."),
        (f"1. No eval\n{INDENTED}\n  It runs input.\n", f"No eval\n{CODE}\nIt runs input."),
        ("1. No eval\n\n  It runs input.\n", "No eval\nIt runs input."),
        ("1. No eval\n```\n1. eval(x)\n```\n", "No eval\n```\n1. eval(x)\n```"),
        (
            f"- No eval\n\n<details>\n<summary>See</summary>\n\n{CODE}\n\n</details>\n\n",
            f"No eval\n{CODE}",
        ),
        ("- No eval\n\n> eval(x)\n> exec(x)\n\n", "No eval\neval(x)\nexec(x)"),
        ("- No eval:\n  - Bad: eval(x)\n", "No eval:\n- Bad: eval(x)"),
        ("- Never call eval\n  - It runs input\n", "Never call eval\n- It runs input"),
    ],
)
def test_examples_and_details_stay_with_their_rule(text, first):
    assert lessons(f"{text}- Log ids") == [first, "Log ids"]


@pytest.mark.parametrize(
    "text", ["Never call:\n- eval\n- exec", "- Never call:\n  - eval\n  - exec"]
)
def test_items_keep_the_words_that_introduce_them(text):
    assert lessons(text) == ["Never call: eval", "Never call: exec"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- No eval\n```\neval(x)\n- Log ids\n", "line 2 has no closing"),
        (f"# Rules\n{CODE}", "line 2 follows no rule"),
        ('No eval\n{"content": "Log ids"}', "Line 1"),
    ],
)
def test_what_would_lose_a_rule_is_refused(text, cause):
    with pytest.raises(PrecedentError, match=cause):
        lessons(text)
