import pytest

from bytecite.store import Corpus
from tests.command import run
from tests.needs import cases


@pytest.mark.parametrize("case", cases("corpus"))
def test_the_command_stores_what_the_case_expects(case, tmp_path, monkeypatch):
    folder, location = tmp_path / "in", tmp_path / "corpus"
    folder.mkdir()
    (folder / case["args"]["name"]).write_bytes(bytes.fromhex(case["source_hex"]))
    monkeypatch.chdir(folder)
    summaries = []
    for night in case["args"]["runs"]:
        for name, text in night.get("write", {}).items():
            (folder / name).write_text(text)
        summaries.append(
            run("ingest", night["input"], "--to", location, "--json", *night.get("flags", [])).json
        )
    corpus = Corpus.open(str(location))
    found = {
        "ingested": [summary["ingested"] for summary in summaries],
        "rejected": [summary["rejected"] for summary in summaries],
        "texts": sorted(corpus.table("documents")["text"].to_pylist()),
        "source_rows": len(corpus.table("sources")),
    }
    assert {key: found[key] for key in case["expect"]} == case["expect"]
