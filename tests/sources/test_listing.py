import errno
import os
import subprocess
import sys
import time

import pytest

from bytecite.sources.files import describe
from bytecite.sources.listing import list_inputs
from bytecite.sources.options import Selection
from bytecite.sources.uris import location_of, uri_of
from tests.sources.reading import rows_of, saved

TREE = [
    ".env",
    ".git/a.txt",
    ".git/b/c",
    "a.txt",
    "b[1].md",
    "drafts/c.txt",
    "drafts/old/d.md",
    "en/drafts/e.txt",
]
VISIBLE = TREE[3:]


@pytest.fixture
def folder(tmp_path):
    for name in TREE:
        saved(tmp_path / "in" / name, name.encode())
    return tmp_path / "in"


@pytest.fixture(params=["disk", "bucket"])
def root(request):
    """The same tree in either kind of storage."""
    if request.param == "disk":
        return str(request.getfixturevalue("folder"))
    bucket = request.getfixturevalue("gcs")
    for name in [*TREE, "../in-other/a.txt"]:
        bucket.put(os.path.normpath(f"in/{name}"), name.encode())
    return f"{bucket.url}/in"


def names(listing, root):
    return [file.uri.removeprefix(f"{root}/") for file in listing.files]


@pytest.mark.parametrize(
    ("tail", "selection", "expected", "skipped"),
    [
        ("", {}, VISIBLE, {"hidden": 2}),
        ("/", {"hidden": True}, TREE, {}),
        ("/.env", {}, [".env"], {}),
        ("/.git", {}, [".git/a.txt", ".git/b/c"], {}),
        ("/b[1].md", {}, ["b[1].md"], {}),
        ("/*.txt", {}, ["a.txt"], {}),
        ("/**/*.txt", {}, ["a.txt", "drafts/c.txt", "en/drafts/e.txt"], {"hidden": 1}),
        ("/.g*/?.txt", {}, [".git/a.txt"], {}),
        ("/dr*", {}, ["drafts/c.txt", "drafts/old/d.md"], {}),
        ("/en/**", {}, ["en/drafts/e.txt"], {}),
        ("", {"include": ("*.md",)}, ["b[1].md", "drafts/old/d.md"], {"hidden": 2, "excluded": 3}),
        ("", {"exclude": ("drafts/",)}, ["a.txt", "b[1].md"], {"hidden": 2, "excluded": 2}),
        ("", {"exclude": ("in/drafts/**", "?.txt")}, ["b[1].md"], {"hidden": 2, "excluded": 4}),
        (
            "",
            {"include": ("drafts",), "exclude": ("*.txt",)},
            ["drafts/old/d.md"],
            {"hidden": 2, "excluded": 4},
        ),
        ("/drafts", {"exclude": ("drafts", "in")}, ["drafts/c.txt", "drafts/old/d.md"], {}),
        ("/a.txt", {"exclude": ("*.txt",)}, [], {"excluded": 1}),
    ],
)
def test_inputs_and_filters_pick_the_same_files_on_disk_and_in_a_bucket(
    root, tail, selection, expected, skipped
):
    listing = list_inputs([root + tail], Selection(**selection))
    assert (names(listing, root), listing.skipped, listing.failures) == (expected, skipped, [])
    assert listing.empty_inputs == ([] if expected else [root + tail])


def test_overlapping_inputs_list_each_file_once(root):
    listing = list_inputs([f"{root}/drafts", root, f"{root}/*.txt", f"{root}/.env", root])
    assert (names(listing, root), listing.skipped, listing.empty_inputs) == (
        [".env", *VISIBLE],
        {"hidden": 1},
        [],
    )
    assert listing.files == [describe(file.uri) for file in listing.files]


@pytest.mark.parametrize("tail", ["/absent", "/a", "/a.txt/b", "/*.pdf", "/**/*.pdf", "/absent/*"])
def test_an_input_that_names_nothing_is_an_error(root, tail):
    with pytest.raises(FileNotFoundError, match="no such file"):
        list_inputs([root, root + tail])


@pytest.mark.parametrize("name", ["", "s3://bucket/a", "gs://absent-bucket/a", "gs://", "gs://*/a"])
def test_an_input_that_cannot_name_anything_is_an_error(gcs, name):
    with pytest.raises(FileNotFoundError):
        list_inputs([name])


def test_the_corpus_is_never_an_input(root):
    listing = list_inputs([root, f"{root}/drafts/old", f"{root}/drafts/c.txt"], corpus=f"{root}/drafts/")
    assert names(listing, root) == ["a.txt", "b[1].md", "en/drafts/e.txt"]
    assert listing.skipped["corpus"] == 3
    assert not listing.has_gone(f"{root}/drafts/absent.txt")


def test_only_a_file_that_would_have_been_listed_has_gone(root):
    listing = list_inputs([f"{root}/drafts", f"{root}/*.txt"], Selection(exclude=("*.md", "private")))
    gone = ["drafts/x.txt", "drafts/absent/x.txt", "drafts/old", "x.txt"]
    kept = [
        "a.txt",
        "drafts/x.md",
        "drafts/private/x",
        "drafts/.x",
        "drafts/.y/x",
        "drafts2/x",
        "en/x.txt",
        "x.pdf",
    ]
    assert [name for name in gone + kept if listing.has_gone(f"{root}/{name}")] == gone


def test_stored_uris_are_filtered_by_the_same_globs():
    selection = Selection(include=("*.md", "en"), exclude=("old",))
    uris = ["/a/b.md", "gs://b/en/.c/d.txt", "file:///a/%FF.md", "/a/old/b.md", "/a/b.txt"]
    assert [selection.admits(uri) for uri in uris] == [True, True, True, False, False]


def test_a_file_has_one_uri_however_it_is_spelled(folder, monkeypatch):
    (folder.parent / "link").symlink_to(folder / "drafts")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    spellings = [
        "a.txt",
        "./en//../a.txt",
        "../link/../a.txt",
        f"file://{folder}/a%2Etxt",
        "~/a.t*",
        "[a].txt",
    ]
    assert {list_inputs([name]).files[0].uri for name in spellings} == {str(folder / "a.txt")}
    assert {uri_of(name) for name in spellings[:4]} == {str(folder / "a.txt")}
    assert list_inputs(["../link/"]).files == list_inputs(["drafts/."]).files


def test_a_name_that_is_not_utf8_is_escaped_reversibly_and_collides_with_nothing(tmp_path):
    odd = [os.fsdecode(b"\xff%41/caf\xe9\n"), "%FF%41/caf%E9\n"]
    for number, name in enumerate(odd):
        saved(tmp_path / name, b"%d" % number)
    rows = rows_of(tmp_path)
    assert {location_of(row["uri"]): row["source"] for row in rows} == {
        str(tmp_path / name): b"%d" % number for number, name in enumerate(odd)
    }
    assert rows[1]["uri"] == uri_of(tmp_path / odd[0]) == uri_of(rows[1]["uri"])
    (tmp_path / odd[0]).unlink()
    assert list_inputs([str(tmp_path)]).has_gone(rows[1]["uri"])


@pytest.fixture
def linked(tmp_path):
    for name in ("in/sub/a.txt", "out/b.txt", "blob", "corpus/part"):
        saved(tmp_path / name, b"x")
    links = {
        "inside.txt": "sub/a.txt",
        "outside.md": "../blob",
        "far": "../out",
        "sub/loop": "..",
        "up": "..",
        "self": "self",
        "unmounted": "../absent",
        "to-corpus": "../corpus",
        "../out/back": "../in",
    }
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    os.mkfifo(tmp_path / "in" / "pipe")
    return tmp_path


def test_links_that_leave_the_input_loops_and_pipes_are_skipped(linked):
    listing = list_inputs([str(linked / "in")])
    assert names(listing, linked) == ["in/inside.txt", "in/sub/a.txt"]
    assert (listing.skipped, listing.failures) == ({"link": 7, "special file": 1}, [])
    for name in ("in/outside.md", "in/far/b.txt", "in/unmounted/c.txt", "out/c.txt"):
        assert not listing.has_gone(str(linked / name))


def test_followed_links_reach_each_folder_once_and_never_the_corpus(linked):
    listing = list_inputs([str(linked / "in")], Selection(follow_links=True), str(linked / "corpus"))
    assert names(listing, linked) == ["in/inside.txt", "in/outside.md", "in/sub/a.txt", "out/b.txt"]
    assert listing.skipped == {"link": 5, "special file": 1, "corpus": 1}
    assert listing.has_gone(str(linked / "out/c.txt"))


def test_a_link_that_is_named_is_followed(linked):
    assert names(list_inputs([str(linked / "in/outside.md"), str(linked / "in/far")]), linked) == [
        "in/outside.md",
        "out/b.txt",
    ]


def test_a_folder_that_cannot_be_listed_is_a_failure_and_its_files_have_not_gone(folder, monkeypatch):
    def scandir(path, real=os.scandir):  # modes do not stop root, as whom tests may run
        if path == str(folder / "drafts"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    listing = list_inputs([str(folder)])
    assert names(listing, folder) == ["a.txt", "b[1].md", "en/drafts/e.txt"]
    assert [(uri, error.code) for uri, error in listing.failures] == [(str(folder / "drafts"), "Unreadable")]
    assert not listing.has_gone(str(folder / "drafts/old/d.md"))


def test_an_edit_that_keeps_size_and_mtime_changes_the_fingerprint(folder):
    path = folder / "a.txt"
    before, status = describe(str(path)), path.stat()
    time.sleep(0.02)  # a tick of the file system's clock
    path.write_bytes(path.read_bytes().upper())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert describe(str(path)).fingerprint != before.fingerprint


def test_listing_and_splitting_load_no_heavy_library():
    heavy = "{'numba', 'apache_beam', 'google.cloud.storage'}"
    script = (
        f"import sys, bytecite.sources.listing, bytecite.sources.pieces; print({heavy} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
