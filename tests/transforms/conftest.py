from urllib.error import URLError

import pytest
from apache_beam.runners.portability import prism_runner


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """Fail the plain DirectRunner's download of Prism as a machine without a network does."""

    def refuse(url):
        raise URLError("offline")

    monkeypatch.setattr(prism_runner, "urlopen", refuse)
    monkeypatch.setattr(prism_runner.PrismJobServer, "BIN_CACHE", str(tmp_path / "prism"))
