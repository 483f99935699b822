import json
import subprocess
import sys
from pathlib import Path

import pytest

from bytecite.store import Corpus
from tests.needs import cases


@pytest.mark.parametrize("case", cases("corpus"))
def test_the_command_stores_what_the_case_expects(case, tmp_path):
    folder, location = tmp_path / "in", tmp_path / "corpus"
    folder.mkdir()
    (folder / case["args"]["name"]).write_bytes(bytes.fromhex(case["source_hex"]))
    summaries = []
    for run in case["args"]["runs"]:
        for name, text in run.get("write", {}).items():
            (folder / name).write_text(text)
        command = [
            Path(sys.executable).with_name("bytecite"),
            "ingest",
            run["input"],
            "--to",
            location,
            "--json",
        ]
        summaries.append(json.loads(subprocess.check_output([*command, *run.get("flags", [])], cwd=folder)))
    corpus = Corpus.open(str(location))
    found = {
        "ingested": [summary["ingested"] for summary in summaries],
        "rejected": [summary["rejected"] for summary in summaries],
        "texts": sorted(corpus.table("documents")["text"].to_pylist()),
        "source_rows": len(corpus.table("sources")),
    }
    assert {key: found[key] for key in case["expect"]} == case["expect"]
