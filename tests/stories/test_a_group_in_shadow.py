"""One line shadows a group with its subgroups, and `doctor` shows where that comes from."""

import json

from app.cli.demo import shop
from tests.support.service import API_TOKEN, WEBHOOK_SECRET, RunningService


def test_one_line_shadows_a_group(gitlab, tmp_path, run, monkeypatch):
    holder = gitlab.create_project("mall/precedent", {".precedent.yml": "mode: shadow\n"})
    (tmp_path / "defaults.yml").write_text("max_comments: 2\n")
    secrets = {
        "GITLAB_URL": gitlab.url,
        "GITLAB_TOKEN": gitlab.token,
        "GITLAB_WEBHOOK_SECRET": WEBHOOK_SECRET,
        "PRECEDENT_API_TOKEN": API_TOKEN,
    }
    with RunningService(
        tmp_path / "service",
        PRECEDENT_GROUPS=json.dumps({"mall": {"settings": holder.path}}),
        PRECEDENT_DEFAULTS=tmp_path / "defaults.yml",
        PRECEDENT_WARM_START=0,
        **secrets,
    ) as service:

        def is_commented(path):
            project = gitlab.create_project(path, shop.START)
            project.add_hook(service.webhook_url, WEBHOOK_SECRET)
            request = project.open(shop.REPEAT_TITLE, shop.REPEAT)
            service.settle()
            return bool(request.notes)

        paths = ["mall/orders", "mall/backend/payments", "market/stalls"]
        assert list(map(is_commented, paths)) == [False, False, True]

        holder.commit({".precedent.yml": "mode: shadwo\n"}, "Edit the settings")
        service.stop()
        service.start()
        assert not is_commented("mall/backend/refunds")

        for name, value in secrets.items():
            monkeypatch.setenv(name, value)
        said = run("doctor", "mall/orders", "--url", service.url).stdout
        assert service.client.get("/projects/999/settings").status_code == 404

    rows = [" ".join(row.split()) for row in said.splitlines()]
    source = ".precedent.yml of project mall/precedent (for group mall)"
    assert f"mode shadow {source}, its last good value" in rows
    assert "max_comments 2 PRECEDENT_DEFAULTS" in rows
    assert "gate off default" in rows
    assert f"In {source}, mode on line 1 is not used" in said
