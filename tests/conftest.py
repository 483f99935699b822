import os
from pathlib import Path

import pytest

from tests.needs import missing

pytest_plugins = ["tests.gcs_emulator"]


@pytest.fixture(scope="session")
def data_folder():
    """The conformance files and development sets, which are not in the repository."""
    folder = os.environ.get("BYTECITE_DATA")
    if not folder or not Path(folder).is_dir():
        missing("Set BYTECITE_DATA to the folder of test data that CONTRIBUTING.md describes.")
    return Path(folder)
