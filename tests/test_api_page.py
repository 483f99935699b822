"""The reference pages name all that is public."""

import re

import typer.main

import bytecite
from bytecite.cli.main import _application
from bytecite.errors import Code
from tests.needs import FIXTURES

PAGES = [FIXTURES.parent / "docs" / name for name in ("api.md", "errors.md")]
WORDS = {word for page in PAGES for word in re.findall(r"[\w-]+", page.read_text())}


def test_every_public_name_and_error_code_is_listed():
    assert {*bytecite.__all__, *Code} - WORDS == set()


def test_every_command_and_flag_is_listed():
    commands = typer.main.get_command(_application(["--help"])).commands
    flags = {option.opts[0] for command in commands.values() for option in command.params}
    assert {*commands, *(flag for flag in flags if flag.startswith("--"))} - WORDS == set()
