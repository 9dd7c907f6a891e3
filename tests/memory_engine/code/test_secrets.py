import pytest

from memory_engine import Change, parse_diff
from memory_engine.code.secrets import redact, redact_change
from tests.support.repos import diff_of

RANDOM = "q7Zx9Lm2Vb8Kd4Rt6Yw1Hs3Nc5Pf0GjA"


@pytest.mark.parametrize(
    "template",
    [
        "use glpat-{} here",
        "glagent-{}",
        "https://hooks.slack.com/services/T0/B0/{}",
        "Server=db;Password={};User=shop",
        "https://example.test/a?access_token={}&page=2",
        "We leaked `token={}`, sadly.",
        "DB_PASS={}",
        "ENV DB_PASSWORD {}",
        "CREATE USER a WITH PASSWORD '{}';",
        "os.environ.get('PASSWORD', '{}')",
        "Name=shop;AccountKey={}==;",
        "run --password {}",
        "curl -u admin:{} x",
        "ghp_{}",
        "key=AIza{}",
        "OPENAI=sk-proj-{}",
        "postgresql://shop:{}@db/shop",
        "Authorization: Bearer {}",
        'apiKey = "{}"',
        'password: str = "{}"',
        '{{"client_secret": "{}"}}',
        "  token: {}",
        "export STRIPE_KEY={}",
        "curl -H 'PRIVATE-TOKEN: {}' x",
        "-----BEGIN PRIVATE KEY-----\n{0}{0}\n{0}{0}\n-----END PRIVATE KEY-----",
        '"private_key": "-----BEGIN PRIVATE KEY-----\\n{0}{0}\\n{0}{0}\\n"',
    ],
)
def test_a_secret_goes_and_its_lines_stay(template):
    text = template.format(RANDOM)
    assert RANDOM not in redact(text)
    assert redact(redact(text)) == redact(text)
    for before, after in [("", text), (text, "")]:
        change = Change(parse_diff(diff_of("f", before, after)))
        lines = list(redact_change(change).files[0].lines())
        assert [line.mark for line in lines] == [line.mark for line in change.files[0].lines()]
        assert RANDOM not in str(lines)


@pytest.mark.parametrize(
    "code",
    [
        "token = tokens[index + 1]",
        "password = request.form['password']",
        "secret = base64.b64decode(data)",
        'token_type = "identifier"',
        "sign(token=oauth2AccessTokenV2, key=x509_sha256_key);",
        "curl -u admin:$PASSWORD x",
        "token_expires_at = 2030-01-01T00:00:00Z",
        "fields = ['password', 'username']",
        "API_KEY=${API_KEY}",
        "https://example.test:8080/a@b",
        "task-runner-for-the-nightly-import-job-2",
    ],
)
def test_ordinary_code_stays(code):
    assert redact(code) == code
