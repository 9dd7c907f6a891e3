"""Each row is a kind of file, a lesson (sentence, bad, good) and a file. `>` marks what to flag."""

from textwrap import dedent

import pytest

from memory_engine.rules.inference import token_rule
from memory_engine.rules.running import Runner

# fmt: off
LESSONS = [
    *[("dockerfile", "Pin base images.", ["FROM python:latest"], good, """
        > FROM node:latest AS build
        > FROM --platform=arm64 example/base:latest
          FROM python:3.12-slim AS latest
          RUN echo built from base:latest
          # FROM node:latest
    """) for good in ([], ["FROM python:3.12-slim"], ["FROM debian:12"])],
    ("dockerfile", "Give a base image a tag.", ["FROM ubuntu"], ["FROM ubuntu:24.04"], """
        > FROM alpine
          FROM alpine:3.20
    """),
    ("dockerfile", "Use COPY, not ADD.", ["ADD . /app"], ["COPY . /app"], """
        > ADD src/ /srv/src/
          COPY src/ /srv/src/
          RUN apk add git
          ENV MODE=ADD
    """),
    ("dockerfile", "Install no recommended packages.", ["RUN apt-get install -y curl"],
     ["RUN apt-get install -y --no-install-recommends curl"], """
        > RUN apt-get update && apt-get -q install git
          RUN apt-get install -y \\
              git --no-install-recommends
        > RUN DEBIAN_FRONTEND=noninteractive apt-get install git
          RUN apt-get update && pip install wheel
    """),
    ("dockerfile", "Don't run as root.", ["USER root"], ["USER app"], """
        > USER root
          USER worker
          WORKDIR /root
    """),
    ("dockerfile", "Never pipe a download to sh.", ["RUN curl -L $URL | sh"],
     ["RUN curl -L $URL -o setup && sh setup"], """
        > RUN curl -s https://example.com/get | sh
          RUN curl -s https://example.com/get | sha256sum
    """),
    *[("dockerfile", "Quote the path that you remove.", ["rm -rf $DIR"], good, """
        > RUN rm -rf $CACHE
        > RUN make && rm -rf ${OUT}/tmp
          RUN rm -rf "$CACHE"
          RUN rm -rf /tmp/cache && echo $HOME
    """) for good in ([], ['rm -rf "$DIR"'])],
    ("makefile", "Install without a cache.", ["RUN pip install flask"],
     ["RUN pip install --no-cache-dir flask", "RUN pip install --no-index flask"], """
        > \tpip install pytest
          \tpip install --no-cache-dir pytest
          \tpip install --no-index pytest
    """),
    *[("sql", "List the columns.", ["SELECT * FROM users"], good, """
        > select * from orders where id = 1;
          SELECT COUNT(*) FROM orders;
          SELECT price * 2 FROM orders;
    """) for good in ([], ["SELECT id, name FROM users"])],
    ("sql", "Build an index concurrently.", ["CREATE INDEX by_name ON users (name);"],
     ["CREATE INDEX CONCURRENTLY by_name ON users (name);"], """
        > CREATE INDEX by_day ON orders (day);
        > create unique index by_code on orders (code);
          CREATE INDEX
            CONCURRENTLY by_total ON orders (total);
          CREATE TABLE t (a int, INDEX (a));
    """),
    ("sql", "A delete needs a condition.", ["delete from users;"],
     ["delete from users where id = 1;"], """
        > DELETE FROM orders;
          DELETE FROM orders
          WHERE day < 3;
    """),
    ("sql", "Test for null with IS.", ["WHERE a = NULL"], ["WHERE a IS NULL"], """
        > SELECT id FROM t WHERE b > 1 AND c = NULL;
          UPDATE t SET c = NULL WHERE b = 1;
    """),
    ("sql", "Don't drop or truncate.", ["DROP TABLE users;", "TRUNCATE TABLE users;"],
     ["ALTER TABLE users RENAME TO old_users;", "DELETE FROM users WHERE stale;"], """
        > DROP TABLE orders;
        > TRUNCATE TABLE orders;
          DROP INDEX by_day;
    """),
    ("makefile", "Call make with --silent.", ["make"], ["make --silent all"], """
        > \tmake install
          \tmake --silent install
    """),
    ("ini", "Never ship with debugging on.", ["debug = true"], ["debug = false"], """
        > debug=true
          debug = false
          verbose = true
    """),
    ("ini", "The check in asyncio is deprecated.", ["asyncio.iscoroutinefunction(f)"],
     ["inspect.iscoroutinefunction(f)"], """
          deps = pytest-asyncio
          addopts = --reactor=asyncio
          commands = python -c "asyncio.run(main())"
        > commands = python -c "assert asyncio.iscoroutinefunction(main)"
    """),
    ("toml", "Use the zone's time.", ["Time.now"], ["Time.current"], """
          # For now.
          start = "now"
        > start = "<%= Time.now %>"
    """),
    ("toml", "Don't use six.", ["six.text_type"], ["str"], """
          dependencies = ["six"]
    """),
    ("vue", "Set text, and no markup.", ["node.innerHTML = name"], ["node.textContent = name"], """
        > this.$el.innerHTML = title
          <p>Why innerHTML is unsafe</p>
    """),
    ("vue", "Don't silence the compiler.", ["// @ts-ignore"], [], """
        > // @ts-ignore
          // ignore the header
    """),
    *[("groovy", "Don't floor the sum.", ["sum(xs) // len(xs)"], good, """
          total = sum(ys)
          mean = sum(ys) / len(ys)
    """) for good in ([], ["sum(xs) / len(xs)"])],
    *[(kind, "Validate that the email is there.", ["validates :email"],
       ["validates :email, presence: true"], """
          RUN echo validates email
          SELECT email FROM users;
          validates: email
          The form validates the email, and
          validates the name.
    """) for kind in ("dockerfile", "sql", "makefile", "md")],
]
# fmt: on


def flagged_lines(rule, code, kind):
    runner = Runner()
    hits = runner.run([rule], code, kind)
    assert not runner.failures
    return [hit.first for hit in hits]


@pytest.mark.parametrize(
    ("kind", "sentence", "bad", "good", "marked"), LESSONS, ids=[row[1] for row in LESSONS]
)
def test_a_rule_flags_the_marked_lines(kind, sentence, bad, good, marked):
    lines = dedent(marked).strip("\n").splitlines()
    code = "\n".join(line[2:] for line in lines)
    expected = [number for number, line in enumerate(lines, 1) if line.startswith(">")]

    rule = token_rule(sentence, bad, good)

    assert flagged_lines(rule, code, kind) == expected
    for example in good:
        assert flagged_lines(rule, example, kind) == []


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        ([], []),
        ([""], []),
        (["a + b"], ["a - b"]),
        (["never do this in production"], []),
        (["USER root"], ["USER root"]),
    ],
)
def test_an_example_with_nothing_to_know_it_by_gives_no_rule(bad, good):
    assert token_rule("Be careful.", bad, good) is None
