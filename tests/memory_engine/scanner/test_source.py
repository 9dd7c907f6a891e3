import pytest

from memory_engine.scanner import scan_files, source
from memory_engine.scanner.outline import TEXT_CHARS

# In each, a doc comment says "Bills the card" of the last name listed.
SOURCES = {
    "a.py": (
        "class Till:\n    # Bills the card\n    @retry\n    async def charge(self):\n"
        "        def inner(): ...\n        gateway()\n",
        ["Till", "Till.charge"],
    ),
    "a.js": (
        "class Till {\n  open() {}\n}\nit('sums up', () => {});\n"
        "/** Bills the card */\nexport const charge = async () => { gateway(); };\n",
        ["Till", "Till.open", "sums up", "charge"],
    ),
    "a.ts": (
        "interface Card { id: string }\ntype Cents = number;\nexport abstract class Till<T> {\n"
        "  /**\n   * Bills the card\n   */\n  @Log()\n  charge(card: Card) { gateway(); }\n}\n",
        ["Card", "Cents", "Till", "Till.charge"],
    ),
    "a.tsx": (
        "// Bills the card\nexport default function Pay() { return <b onClick={gateway} />; }\n",
        ["Pay"],
    ),
    "A.java": (
        "record Card(int id) {}\nclass Till {\n  Till() {}\n  /** Bills the card */\n"
        "  @Override\n  void charge() { gateway(); }\n}\n",
        ["Card", "Till", "Till.Till", "Till.charge"],
    ),
    "a.go": (
        "package a\n\ntype Till[T any] struct{}\n\n// Bills the card\n"
        "func (t *Till[T]) Charge() { gateway() }\n",
        ["Till", "Till.Charge"],
    ),
    "a.rs": (
        "struct Card;\nimpl<T> Pay for Till<T> {\n    /// Bills the card\n    #[inline]\n"
        "    fn charge(&self) { gateway(); }\n}\n",
        ["Card", "Till", "Till.charge"],
    ),
    "A.cs": (
        "namespace Shop;\nclass Till {\n  /// <summary>Bills the card</summary>\n"
        "  [Obsolete]\n  void Charge() { gateway(); }\n}\n",
        ["Till", "Till.Charge"],
    ),
    "a.c": (
        "typedef struct { int id; } card;\n#ifdef X\n/* Bills\n   the card */\n"
        "static char *charge(void)\n{ gateway(); }\n#endif\n",
        ["card", "charge"],
    ),
    "a.cpp": (
        "namespace shop {\nclass Till {\n  ~Till() {}\n};\n// Bills the card\ntemplate <class T>\n"
        "T& Till::charge() { gateway(); }\n}\n",
        ["Till", "Till.~Till", "Till.charge"],
    ),
    "a.rb": (
        "module Shop\n  class Till\n    # Bills the card\n    def self.charge\n      gateway\n"
        "    end\n  end\nend\n",
        ["Shop.Till", "Shop.Till.charge"],
    ),
    "a.php": (
        "<?php\ntrait Till {\n  /** Bills the card */\n  function charge() { gateway(); }\n}\n",
        ["Till", "Till.charge"],
    ),
    "a.kt": (
        "import a.B\n\nobject Till {\n  /** Bills the card */\n"
        "  fun Card.charge() {\n    gateway()\n  }\n}\n",
        ["Till", "Till.charge"],
    ),
    "a.swift": (
        "struct Till {\n  init() {}\n  /// Bills the card\n  func charge() { gateway() }\n}\n",
        ["Till", "Till.init", "Till.charge"],
    ),
}


def scanned(space, path, text):
    scan_files(space, [(path, text.encode())])
    return {glyph.id.partition("::")[2]: glyph for glyph in space.glyphs(path=path)}


@pytest.mark.parametrize("path", SOURCES)
def test_definitions_come_with_their_comment_body_and_line(space, path):
    text, names = SOURCES[path]
    glyphs = scanned(space, path, text)
    assert sorted(glyphs) == sorted(["", *names])
    last = glyphs[names[-1]]
    assert "Bills" in last.text
    assert "gateway" in last.text
    assert names[-1].rpartition(".")[2] in text.split("\n")[last.line - 1]
    assert space.recall("bills card gateway")[0].id == last.id


@pytest.mark.parametrize("path", SOURCES)
def test_a_file_cut_off_anywhere_is_still_scanned(space, path):
    text = SOURCES[path][0]
    files = [(f"{end}/{path}", text[:end].encode()) for end in range(0, len(text), 7)]
    assert scan_files(space, files).scanned == len(files)


def test_overloads_get_an_id_each(space):
    glyphs = scanned(space, "A.java", "class A { void f() { one(); } void f(int x) { two(); } }")
    assert "one" in glyphs["A.f"].text
    assert "two" in glyphs["A.f#2"].text
    assert "one" not in glyphs["A.f#2"].text


def test_a_syntax_error_spares_the_rest_of_the_file(space):
    assert "after" in scanned(space, "a.py", "def broken(:\n    pass\n\ndef after():\n    pass\n")


def test_the_end_of_a_long_body_is_found_and_its_glyph_stays_small(space):
    body = "    total = add(total, price)\n" * 500
    glyphs = scanned(space, "a.py", f"def sum_up():\n{body}    flush_ledger()\n")
    assert len(glyphs["sum_up"].text) <= TEXT_CHARS
    assert space.recall("flush ledger")[0].id == "a.py::sum_up"


def test_a_licence_header_and_a_trailing_comment_belong_to_no_definition(space):
    glyphs = scanned(space, "a.c", "/* Copyright: MIT */\nint x; // of x\nint f() {}\n")
    assert "Copyright" not in glyphs[""].text
    assert glyphs["f"].text == "int f() {}"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "class A {\nm() {\n" * 3000),
        ("a.json", '{"a":' * 3000),
        ("a.rb", "class A\n" * 3000),
    ],
    ids=["js", "json", "ruby"],
)
def test_deep_nesting_is_no_error(space, path, text):
    assert "" in scanned(space, path, text + "end\n" * 3000 * path.endswith("rb"))


def test_nesting_that_would_crash_a_grammar_does_not(space):
    report = scan_files(space, [("a.yml", b"- " * 3000), ("a.kt", b'"${' * 3000)])
    assert (report.scanned, report.skipped) == (1, {"a.yml": "nested too deeply"})


def test_a_file_that_ties_up_the_parser_is_skipped(space, monkeypatch):
    monkeypatch.setattr(source, "MAX_PARSE_SECONDS", 0.1)
    report = scan_files(space, [("a.c", b"/* " * 100_000), ("b.c", b"int f() {}")])
    assert (report.scanned, report.skipped) == (1, {"a.c": "too slow to parse"})


def test_markdown_has_sections_and_a_heading_in_code_is_none(space):
    text = (
        "---\nt: x\n---\n# Run ##\nUse it.\n```sh\n# not this\n```\n\nRollback\n---\nUndo.\n# Run\n"
    )
    glyphs = scanned(space, "a.md", text)
    assert {name: g.line for name, g in glyphs.items()} == {
        "": 1, "Run": 4, "Rollback": 10, "Run#2": 13
    }  # fmt: skip
    assert glyphs["Rollback"].kind == "doc"


def test_a_long_section_loses_no_word(space):
    words = [f"word{number}" for number in range(1500)]
    glyphs = scanned(space, "a.rst", "Title\n=====\n" + "\n".join(words))
    assert set(words) <= {word for glyph in glyphs.values() for word in glyph.text.split()}
    assert all(glyph.text.startswith(f"word{glyph.line - 3}") for glyph in [glyphs["Title#2"]])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Feature: Pay\n  @slow\n  Scenario Outline: Twice\n    Given a card", "Scenario Outline"),
        ("# language: es\nCaracterística: Pay\n  Escenario: Twice\n    Dado a card", "Escenario"),
    ],
)
def test_gherkin_has_scenarios(space, text, name):
    assert "a card" in scanned(space, "a.feature", text)[f"{name}: Twice"].text


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", '{"debug": "hush", "db": {"pool": {"size": "hush"}, "hosts": [{"ip": 1}]}}'),
        ("a.yml", "debug: hush\ndb:\n  pool: {size: hush}\n  hosts:\n    - ip: 1\n"),
        ("a.toml", 'debug = "hush"\n[db]\npool = {size = "hush"}\nhosts = [{ip = 1}]\n'),
    ],
)
def test_of_settings_only_the_keys_are_kept(space, path, text):
    texts = {name: glyph.text for name, glyph in scanned(space, path, text).items()}
    assert texts == {"": "Keys: debug, db", "db": "db: pool (size), hosts (ip)"}


HELM = """\
{{- /* A comment
of two lines */ -}}
{{- if .Values.enabled }}
kind: Deployment
metadata:
  name: {{ include "shop.name" . }}-web
  labels: {{- include "shop.labels" . | nindent 4 }}
    tier: "{{ .Values.tier | default "web" }}"
spec:
  {{- with .Values.replicas }}
  replicas: {{ . }}
  {{- end }}
{{- end }}
"""


@pytest.mark.parametrize(
    "text",
    [
        HELM,
        "{% if on %}\nkind: {{ kind }}\n{% endif %}\nmetadata: <%= x %>\nspec:\n  replicas: 1\n",
        "kind: a\nmetadata:\n\tname: b\nspec:\n  replicas:\t1\n",
    ],
    ids=["helm", "jinja", "tab"],
)
def test_yaml_keeps_its_keys_around_template_actions_and_tabs(space, text):
    assert scan_files(space, [("a.yaml", text.encode())]).skipped == {}
    assert space.get("a.yaml").text == "Keys: kind, metadata, spec"
    spec = space.get("a.yaml::spec")
    assert (spec.text, spec.line) == ("spec: replicas", text.split("\n").index("spec:") + 1)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.yml", "first: 1\nbad: a: b\n  c\nlast: 1\n"),
        ("a.yml", "first: 1\n" + "list:\n  - a\n" * 17_000 + "last: 1\n"),
        ("a.json", '{"first": 1, "bad": \'a\' "last": 1}'),
        ("a.toml", 'first = 1\nbad = "open\nlast = 1\n'),
    ],
    ids=["yaml", "long yaml", "json", "toml"],
)
def test_keys_that_a_syntax_error_hides_are_not_dropped_in_silence(space, path, text):
    for _ in range(2):
        assert "syntax error" in scan_files(space, [(path, text.encode())]).skipped[path]


def test_a_trailing_comma_is_no_gap(space):
    assert not scan_files(space, [("a.jsonc", b'{"a": [1,], // why\n"b": 2,}')]).skipped


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.py", "(" * 110_000, "nested too deeply"),
        ("A.java", "a<b<" * 1_000, "nested too deeply"),
        ("a.cs", "a.b < " * 2_000, "nested too deeply"),
        ("a.yml", "{a: " * 490_000, "nested too deeply"),
        ("a.yml", "[" * 500_000 + "]" * 500_000, "too dense to parse"),
        ("a.rb", "a." * 50_000 + "a", "too slow to parse"),
        ("d/" * 1000 + "a.py", "x = 1", "path too long"),
        ("d/" * 995 + "a.py", "def a_long_name(): ...", "path too long"),
    ],
    ids=["brackets", "java", "c#", "open yaml", "closed yaml", "chain", "path", "id"],
)
def test_a_file_past_a_limit_is_named_and_the_others_are_read(space, path, text, reason):
    report = scan_files(space, [(path, text.encode()), ("Dockerfile.prod", b"FROM scratch")])
    assert (report.scanned, report.skipped) == (1, {path: reason})
