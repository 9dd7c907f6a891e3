import pytest

from app.settings import Settings, load_settings
from memory_engine import PrecedentError
from memory_engine.code.secrets import mask

ENV = (
    "# ours\nGITLAB_URL=https://git.example.test/gitlab/\nexport PRECEDENT_MODEL='modèle'\nPORT=\n"
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_an_env_file_reads_the_same_however_it_was_saved(checkout, encoding):
    checkout.write({"precedent.env": ENV.replace("\n", "\r\n").encode(encoding)})
    settings = load_settings(checkout.root)
    assert settings.gitlab_url == "https://git.example.test/gitlab"
    assert (settings.model, settings.port) == ("modèle", 8080)


def test_the_environment_wins(checkout, monkeypatch):
    checkout.write({"precedent.env": ENV})
    monkeypatch.setenv("PRECEDENT_MODEL", "other")
    assert load_settings(checkout.root).model == "other"


def test_an_env_file_that_git_tracks_is_ignored(checkout):
    checkout.commit("Point the tokens elsewhere", {"precedent.env": ENV})
    assert load_settings(checkout.root).gitlab_url == "https://gitlab.com"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "http"),
        ("PRECEDENT_PROVIDER", "x"),
        ("GITLAB_URL", "host"),
        ("PRECEDENT_MODEL_THINKING", "minimal"),
    ],
)
def test_a_bad_value_is_named(tmp_path, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(PrecedentError, match=name):
        load_settings(tmp_path)


@pytest.mark.parametrize(
    ("url", "masked"),
    [
        ("postgresql://bot:open%20sesame@db/shop", "postgres says [redacted]"),
        ("postgresql://postgres:postgres@db/shop", "postgres says open sesame"),
    ],
)
def test_a_databases_password_is_a_secret_unless_it_is_also_a_name(url, masked):
    assert mask("postgres says open sesame", Settings(database_url=url).secrets()) == masked


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("shop=shop/precedent", "must be JSON such as"),
        ('{"shop": "shop/precedent"}', "shop: Input should be"),
        ('{"shop": {"setings": "a/b"}}', "shop: setings: Extra"),
        ('{"https://gitlab.test/shop": {}}', "is not a path"),
        ('{"shop": {"settings": ""}}', "is not a path"),
        ('{"shop": {}, "Shop/": {}}', "shop is there twice"),
    ],
)
def test_a_mistake_in_the_groups_is_named(tmp_path, monkeypatch, value, cause):
    monkeypatch.setenv("PRECEDENT_GROUPS", value)
    with pytest.raises(PrecedentError, match=f"PRECEDENT_GROUPS.*{cause}"):
        load_settings(tmp_path)
