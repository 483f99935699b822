"""What tests need from outside the repository."""

import json
import os
import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent.parent / "fixtures"


def missing(how_to_get_it):
    """Skip the test, except in CI, where nothing may skip."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(how_to_get_it)


def program(name):
    """The path of a program from the Debian package of the same name."""
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(f"apt-get install {name}")


def cases(check):
    """The cases of one kind from fixtures/cases.jsonl, as parameters."""
    rows = map(json.loads, (FIXTURES / "cases.jsonl").read_text().splitlines())
    return [pytest.param(row, id=row["id"]) for row in rows if row["check"] == check]
