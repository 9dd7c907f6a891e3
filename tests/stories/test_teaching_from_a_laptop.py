"""A lesson taught in a checkout reaches the service with curl."""

import subprocess

import pytest

from app.cli.demo import shop
from tests.support.service import API_TOKEN

RULE = "Prices are whole cents: parseFloat loses money"
BAD = "const price = parseFloat(row.price);"
GOOD = "const price = toCents(row.price);"
IMPORTER = {"src/import.js": f"export function read(row) {{\n  {BAD}\n  return price;\n}}\n"}


@pytest.mark.parametrize(
    "upload",
    [("-F", "file=@.precedent/memory.db"), ("--data-binary", "@.precedent/memory.db")],
    ids=["form", "raw"],
)
def test_an_upload_adds_to_what_the_service_learned(service, project, checkout, precedent, upload):
    fix = project.open(shop.FIX_TITLE, shop.FIX, shop.FIX_REASON)
    fix.merge()
    checkout.git("remote", "add", "origin", f"{project.web_url}.git")
    precedent("learn", RULE, "--bad", BAD, "--good", GOOD)
    service.settle()

    curl = ["curl", "--disable", "--silent", "--show-error", "--fail-with-body", "--noproxy", "*"]
    sent = subprocess.run(
        [*curl, "-H", f"Authorization: Bearer {API_TOKEN}", *upload, f"{service.url}/sync-memory"],
        cwd=checkout.root,
        capture_output=True,
        text=True,
    )
    assert sent.returncode == 0, sent.stdout + sent.stderr

    request = project.open("Import refunds", shop.REPEAT | IMPORTER)
    service.settle()
    said = {(thread.path, thread.line): thread.body for thread in request.threads}
    assert set(said) == {("src/import.js", 2), (shop.REFUND, shop.REPEAT_LINE)}
    assert RULE in said["src/import.js", 2]
    assert f"]({fix.web_url})" in said[shop.REFUND, shop.REPEAT_LINE]
