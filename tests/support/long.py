"""Tests that take too long for every run. `TRIALS=long` includes them."""

import os

import pytest

LONG = os.environ.get("TRIALS") == "long"
long_only = pytest.mark.skipif(not LONG, reason="it is slow; set TRIALS=long")
