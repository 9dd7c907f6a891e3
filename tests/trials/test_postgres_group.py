"""Shared fixes and sign-in, with the memory and the runs in PostgreSQL."""

from app.sandbox import Role, Sandbox
from tests.support.people import Caller, deliver, service_with_sign_in
from tests.support.team import AFTER, BEFORE, MISTAKE, REASON, TITLE, payment, refund


def test_a_member_sees_a_siblings_fix_quoted_and_nothing_else_of_it(tmp_path, postgres_url):
    variables = {
        "PRECEDENT_DATABASE_URL": postgres_url,
        "PRECEDENT_GROUPS": '{"shop": {"share_fixes": true}}',
    }
    with Sandbox() as gitlab, service_with_sign_in(tmp_path, gitlab, **variables) as service:
        vault, web, sdk = (
            gitlab.create_project(f"shop/{name}", {"pay.js": payment(BEFORE)})
            for name in ("vault", "web", "sdk")
        )
        sdk.settings["visibility"] = "public"
        vault.open(TITLE, {"pay.js": payment(AFTER)}, REASON).merge()
        deliver(gitlab, service)
        private, public = (p.open("Refund", {"refund.js": refund(MISTAKE)}) for p in (web, sdk))
        deliver(gitlab, service)
        assert "shop/vault!1" in private.threads[0].body
        assert "vault" not in "".join(note.body for note in public.notes)

        member = Caller.member(gitlab, service, {web: Role.REPORTER})
        overview = member.get("/group?group=shop").text
        assert ("shop/web" in overview, "vault" in overview) == (True, False)
        assert member.get("/sync-memory", params={"project": vault.id}).status_code == 404
