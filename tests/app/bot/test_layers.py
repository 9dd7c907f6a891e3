"""The service's defaults, then each group's settings project, then the project's own file."""

import pytest

from app.bot.configuration import last_read
from app.sandbox import Role
from memory_engine import PrecedentError
from tests.support.team import reviews

FILE = ".precedent.yml"
SHOP = ".precedent.yml of project admin/secret (for group shop)"


@pytest.fixture
def holder(team):
    """The settings project of the group `shop`."""
    team.configure(groups={"shop": {"settings": "admin/secret"}})
    return team.gitlab.create_project("admin/secret", {FILE: "mode: shadow"})


def sources(team):
    settings = last_read(team.space).settings
    return {key: (s.value, s.source) for key, s in settings.items() if s.source != "default"}


def test_each_key_comes_from_the_nearest_layer_that_sets_it(team, holder, tmp_path):
    defaults = tmp_path / "defaults.yml"
    defaults.write_text("drafts: true\nmax_comments: 1\ngate: info\nmode: approve")
    holder.commit({FILE: "max_comments: 2\ngate: minor\nmode: shadow"}, "Set up")
    inner = team.gitlab.create_project("shop/backend/rules", {FILE: "gate: major\nmode: comment"})
    groups = {"Shop/Backend/": {"settings": inner.id}, "shop": {"settings": holder.path}}
    team.configure(defaults=defaults, groups=groups)
    team.rules("gate: off")
    assert last_read(team.space) is None
    assert team.summary(team.open(draft=True))
    assert not team.project.statuses
    assert sources(team) == {
        "drafts": (True, "PRECEDENT_DEFAULTS"),
        "max_comments": (2, SHOP),
        "mode": ("comment", f"{FILE} of project {inner.id} (for group Shop/Backend)"),
        "gate": (None, FILE),
    }


@pytest.mark.parametrize(
    ("path", "is_shadowed"),
    [("shop/payments", True), ("shopping/payments", False), ("other/shop/payments", False)],
)
def test_a_project_that_moves_changes_its_layers_at_once(team, holder, path, is_shadowed):
    assert not team.open().notes
    team.project.path = path
    assert (not team.open().notes) == is_shadowed
    team.project.path = "shop/back/again"
    assert not team.open().notes


BREAKS = {
    "bad value": lambda holder: holder.commit({FILE: "mode: shadwo"}, "Edit"),
    "not YAML": lambda holder: holder.commit({FILE: "mode: ["}, "Edit"),
    "no file": lambda holder: holder.commit({FILE: None, "README": "Moved."}, "Edit"),
    "no project": lambda holder: holder.delete(),
    "no role": lambda holder: holder.members.update({holder.instance.bot.id: Role.GUEST}),
}


@pytest.mark.parametrize("fault", BREAKS)
def test_broken_group_settings_keep_the_last_good_ones_even_for_a_new_project(team, holder, fault):
    team.open()
    BREAKS[fault](holder)
    team.project = team.gitlab.create_project("shop/new", {"a.py": "a = 1\n"})
    assert not team.open().notes
    assert reviews(team)[0].status == "reviewed"
    mode = last_read(team.memory.space(str(team.project.id))).settings["mode"]
    assert (mode.value, mode.source, mode.is_last_good) == ("shadow", SHOP, True)


@pytest.mark.parametrize("fault", BREAKS)
def test_group_settings_that_were_never_good_post_nothing(team, holder, fault, caplog):
    BREAKS[fault](holder)
    with pytest.raises(PrecedentError, match=r"Nothing is posted.*the group shop") as failure:
        team.open()
    # The project's members can read its failed jobs.
    assert ("admin/secret" in str(failure.value), "admin/secret" in caplog.text) == (False, True)
    assert not team.project.merge_requests[0].notes
    team.rules("mode: comment\ngate: off")
    assert team.open().notes


def test_a_summary_neither_names_nor_quotes_the_settings_project(team, holder):
    holder.commit({FILE: "takeover_plan: 1"}, "Edit")
    summary = team.summary(team.open())
    assert "There is a fault in the settings of the group shop." in summary
    assert "secret" not in summary
    assert "takeover" not in summary
    assert "takeover_plan" in last_read(team.space).problems[0]


def test_the_defaults_are_read_for_each_review_and_outlive_their_file(team, tmp_path, caplog):
    defaults = tmp_path / "defaults.yml"
    team.configure(defaults=defaults)
    with pytest.raises(PrecedentError, match="a fault in the settings of the service"):
        team.open()
    assert "PRECEDENT_DEFAULTS could not be read: No such file" in caplog.text
    defaults.write_text("mode: shadow")
    assert not team.open().notes
    defaults.unlink()
    assert not team.open().notes
    defaults.write_text("")
    assert team.open().notes
