import pytest

from app.gitlab.commands import finding_ids, parse_command


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("@bot review", ("review", "")),
        ("Ready now. @Bot, please Review!", ("review", "")),
        ("@bot /pause", ("pause", "")),
        ("@bot remember: use `cents`\nalways", ("remember", "use `cents`\nalways")),
        ("@bot remember that money is in cents", ("remember", "money is in cents")),
        ("@bot remember\n- one rule", ("remember", "- one rule")),
        ("@bot forget", ("forget", "")),
        ("@bot reject `0a1b2c3d`, it is on purpose", ("reject", "`0a1b2c3d`, it is on purpose")),
        ("@bot dismiss this.", ("reject", "")),
        ("@bot reject, it is only a test", ("reject", "")),
        ("@bot reject: 0a1b2c3d is a test", ("reject", "0a1b2c3d is a test")),
        ("@bot lift it, I was wrong", ("lift", "")),
        ("@bot lift please", ("lift", "")),
        ("@bot confirm it, thanks", ("confirm", "")),
        ("@bot never flag this again, please", ("never", "")),
        ("@bot never, ever use floats", ("ask", "never, ever use floats")),
        ("@bot reject, or keep it?", ("ask", "reject, or keep it?")),
        ("@bot forget it", ("forget", "it")),
        ("@bot forget this lesson", ("forget", "")),
        ("@bot forget this year's limits", ("forget", "this year's limits")),
        ("@bot could you please re-review?", ("review", "")),
        ("@bot can you remember why we retry?", ("ask", "can you remember why we retry?")),
        ("@bot review is wrong about a.py", ("ask", "review is wrong about a.py")),
        ("Thanks @bot, good catch! 🙏", None),
        ("@bot fixed?", ("ask", "fixed?")),
        ("@bot reject empty lists here?", ("ask", "reject empty lists here?")),
        ("@bot why?", ("why", "")),
        ("@bot why is this slow?", ("ask", "why is this slow?")),
        (
            "@bot remember when we changed the cache?",
            ("ask", "remember when we changed the cache?"),
        ),
        ("@bot pause until the rewrite is done", ("pause", "")),
        ("How do we log, @bot?", ("ask", "How do we log, ?")),
        ("@bot", ("help", "")),
        ("请@bot 看一下", ("ask", "请 看一下")),
        ("@bot看一下", ("ask", "看一下")),
        ("@botさん、これは？", ("ask", "さん、これは？")),
        ("麻烦@bot，review。", ("review", "")),
        ("@bot\u3000remember：金额用分", ("remember", "金额用分")),
        ("@bot reject 0a1b2c3d是故意的", ("reject", "0a1b2c3d是故意的")),
        ("@bot请review一下", ("review", "")),
        ("@bot pause是什么意思？", ("ask", "pause是什么意思？")),
        ("@bot님 확인해 주세요", ("ask", "님 확인해 주세요")),
        ("**@bot** review", ("review", "")),
        ("_@bot_", ("help", "")),
        ("Ready. _@bot_ review", ("review", "")),
        ("__@bot__ pause", ("pause", "")),
        ("_@bot review_", ("review", "")),
        ("**@bot resume**", ("resume", "")),
        ("@bot **review**", ("review", "")),
        ("_@bot_ remember _never_ call `_run_`", ("remember", "_never_ call `_run_`")),
        ("_@bot_two_ review", None),
        ("@bot_ review", None),
        ("mail_@bot review", None),
        ("`_@bot_` review", None),
        ("请@bot2看一下", None),
        ("@bot2 review", None),
        ("@bot/team review", None),
        ("mail me@bot review", None),
        ("> @bot pause\n\nWho wrote that?", None),
        (">>>\n@bot pause\n>>>", None),
        ("Say `@bot pause` or\n```\n@bot resume\n```", None),
    ],
)
def test_reading_a_note(body, expected):
    assert parse_command(body, "bot") == expected


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("findings `aaaaaaaa`, BBBBBBBB and cccccccc", "abc"),
        ("aaaaaaaa, but bbbbbbbb is right", "a"),
        ("aaaaaaaa. bbbbbbbb is right", "a"),
        ("> Say `@bot reject bbbbbbbb`\n\naaaaaaaa", "a"),
    ],
)
def test_a_rejection_names_only_its_first_list_of_ids(text, named):
    assert finding_ids(text) == [letter * 8 for letter in named]
