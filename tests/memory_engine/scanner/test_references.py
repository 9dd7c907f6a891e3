import pytest

from memory_engine.scanner import scan_files

PYTHON = "src/shop/__init__.py src/shop/json.py src/shop/pay/__init__.py src/shop/pay/card.py"


@pytest.mark.parametrize(
    ("path", "text", "others", "targets"),
    [
        ("src/shop/a.py", "import json, shop.pay.card as c", PYTHON, "src/shop/pay/card.py"),
        ("src/shop/a.py", "from shop.pay import Till", PYTHON, "src/shop/pay/__init__.py"),
        ("src/shop/a.py", "from . import json", PYTHON, "src/shop/json.py"),
        ("src/shop/pay/a.py", "from ..json import *", PYTHON, "src/shop/json.py"),
        (
            "web/a.ts",
            "import x from './b.js'; import 'react'",
            "web/b.ts b.ts react.ts",
            "web/b.ts",
        ),
        ("web/a.js", "require('../lib')", "lib/index.js lib.py", "lib/index.js"),
        ("src/x/a.tsx", "export * from '@/ui/Pay'", "src/ui/Pay.tsx", "src/ui/Pay.tsx"),
        ("m/A.java", "import static shop.Till.open;", "m/shop/Till.java", "m/shop/Till.java"),
        ("m/A.kt", "import shop.Till\n", "m/shop/Till.java", "m/shop/Till.java"),
        (
            "a.go",
            'package a\nimport ("errors"; "x.test/shop/pay")',
            "errors/e.go pay/card.go pay/pay.go",
            "pay/pay.go",
        ),
        (
            "src/lib.rs",
            "mod pay;\nuse crate::{db::Pool, log};",
            "src/pay/mod.rs src/db.rs src/log.rs",
            "src/db.rs src/log.rs src/pay/mod.rs",
        ),
        ("lib/a.c", '#include "b.h"\n#include <p/c.h>', "lib/b.h b.h i/p/c.h", "i/p/c.h lib/b.h"),
        ("lib/a.rb", "require_relative 'b'\nrequire 'p/c'", "lib/b.rb p/c.rb", "lib/b.rb p/c.rb"),
        ("a.php", "<?php use App\\Models\\User;", "app/Models/User.php", "app/Models/User.php"),
        (
            "docs/a.md",
            "See `card.py`, [b](b.md).",
            f"{PYTHON} docs/b.md",
            "docs/b.md src/shop/pay/card.py",
        ),
    ],
)
def test_a_file_links_to_those_that_it_names(space, path, text, others, targets):
    scan_files(space, [(path, text.encode()), *((other, b"") for other in others.split())])
    assert [link.target for link in space.get(path).links] == targets.split()


def test_links_follow_a_file_that_comes_later_or_goes(space):
    importer = ("a.py", b"import ledger")
    scan_files(space, [importer], complete=True)
    scan_files(space, [importer, ("ledger.py", b"")], complete=True)
    assert [near.id for near in space.neighbours("ledger.py", "imports", "in")] == ["a.py"]
    scan_files(space, [importer], complete=True)
    assert space.get("a.py").links == ()
