import base64
import hashlib
import json
import os
import pickle
import random
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise

import pytest
import regex

from bytecite import IngestError, detect_languages, ingest, ingest_many
from bytecite.columns.texts import Texts
from bytecite.language.detector import Detector
from bytecite.language.paths import LOOKAHEAD_TOKENS, WINDOW_TOKENS
from tests.needs import cases

SENTENCES = {
    "en": "The library opens early on market days, and the children come to read there after school.",
    "fr": "La bibliothèque ouvre tôt les jours de marché, et les enfants viennent y lire après l'école.",
    "de": "Die Bücherei öffnet an Markttagen früher, und die Kinder kommen nach der Schule zum Lesen.",
    "ru": "В базарные дни библиотека открывается рано, и дети приходят туда читать после уроков.",
    "ja": "この町の図書館は毎朝早くから開いていて、子どもたちが本を読みに来ます。",
    "th": "ห้องสมุดเปิดแต่เช้าในวันที่มีตลาดและเด็กๆมาอ่านหนังสือหลังเลิกเรียน",
    "hi": "बाज़ार के दिनों में पुस्तकालय जल्दी खुलता है और बच्चे स्कूल के बाद वहाँ पढ़ने आते हैं।",
}
ENGLISH, FRENCH, GERMAN = SENTENCES["en"], SENTENCES["fr"], SENTENCES["de"]
ODD_PIECES = [
    *" \n\t.。！%=(",
    "\n\n",
    "\u0301",
    "\u200d",
    "\u0600",
    "\u00a0",
    "\u3000",
    "\u1100",
    "\u0e33",
    "क्",
    "🇫🇷",
    "👩‍👩‍👧",
    "漢" * 11,
    "x" * 31,
    "𝒜" * 9,
    "ÉCOLE",
    "ދިވެހި",
]


def ranges(text, candidates=None):
    document = ingest(text.encode())
    (found,) = detect_languages([document], candidates)
    return [(str(one.label), document.normalized_slice(one.normalized)) for one in found]


def labels(text, candidates=None):
    return [label for label, _ in ranges(text, candidates)]


def jumble(rng):
    """Pieces of sentences and odd characters, glued together anywhere."""
    pieces = []
    for _ in range(rng.randint(1, 30)):
        sentence = rng.choice(list(SENTENCES.values()))
        pieces += [sentence[rng.randrange(len(sentence)) :], *rng.choices(ODD_PIECES, k=rng.randrange(4))]
    return "".join(pieces).encode()


@pytest.fixture(scope="module")
def jumbles():
    rng = random.Random(7)
    return list(ingest_many([jumble(rng) for _ in range(300)]))


@pytest.mark.parametrize("case", cases("language"))
def test_shared_cases(case):
    document = ingest(bytes.fromhex(case["source_hex"]))
    (found,) = detect_languages([document])
    for observation in found:
        document.add_language_observation(observation)
    holders = [
        [str(one.label) for one in found if one.normalized.start <= start and end <= one.normalized.end]
        for start, end in case["args"]["probes"]
    ]
    assert holders == [[label] for label in case["expect"]["labels"]]


@pytest.mark.parametrize("gap", ["\n\n", " "])
def test_each_block_or_sentence_gets_its_language(gap):
    expected = [(label, sentence + gap) for label, sentence in SENTENCES.items()]
    assert ranges("".join(text for _, text in expected)) == expected


def test_a_change_inside_a_sentence_is_found():
    first, second = (
        "She looked at the letter and told everybody that ",
        "nous ne reviendrons jamais dans cette ville.",
    )
    assert ranges(first + second) == [("en", first), ("fr", second)]


def test_a_change_without_a_space_is_found():
    assert ranges(SENTENCES["ja"] + ENGLISH) == [("ja", SENTENCES["ja"]), ("en", ENGLISH)]


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("en", "We met François de La Rochefoucauld at the station, and felt a certain schadenfreude."),
        ("en", "The train from Санкт-Петербург was late again, so we waited for hours with Jürgen Müller"),
        ("ru", "Вчера мы установили Microsoft Visual Studio на все компьютеры в нашем отделе."),
        ("ja", "新しいWindows Serverを会社のコンピューターにインストールしました。"),
    ],
)
def test_names_and_loan_words_do_not_split_a_range(label, text):
    assert labels(text) == [label]


@pytest.mark.parametrize("label", ["en", "fr", "de", "ru"])
def test_capitals_keep_their_language(label):
    assert labels(SENTENCES[label].upper()) == [label]


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("hr", "Tko je prošlog tjedna putovao vlakom?"),
        ("ms", "Dia tidak datang kerana sakit."),
        ("id", "Dia tidak datang karena sakit."),
    ],
)
def test_telling_words_separate_close_languages(label, text):
    assert labels(text) == [label]


@pytest.mark.parametrize(
    "text",
    [
        "12345 67.89 2024-01-01",
        "?! ... --- (***)",
        "🙂🙂 🎉",
        "https://example.org/some/long/path?query=value",
        base64.b64encode(random.Random(1).randbytes(600)).decode(),
        "for (int i = 0; i < n; i++) {\n    total += values[i] * scale(i);\n}\nreturn total;",
        "qzxv kjhgf wrtpl mnbvc xzqwk jjfkd plkmn zzxcv bnmqw hgfds",
        "ދިވެހިރާއްޖޭގެ ރައްޔިތުންގެ މަޖިލިސް",
        "ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ",
        "aaaaaaaa aaaaa xxxxxx",
        "דאָס בוך איז אויף דעם טיש",
    ],
    ids=[
        "digits",
        "punctuation",
        "emoji",
        "address",
        "base64",
        "code",
        "noise",
        "Thaana",
        "Cherokee",
        "stutter",
        "Yiddish",
    ],
)
def test_what_is_no_known_language_is_und_without_confidence(text):
    ((found,),) = detect_languages([ingest(text.encode())])
    assert (str(found.label), found.confidence_basis_points) == ("und", 0)


def test_a_block_of_code_in_prose_is_its_own_range():
    code = "def scale(values):\n    new = {k: f(x) for k, x in values.items()}\n    print(len(new))\n\n"
    assert labels(f"{ENGLISH}\n\n{code}{ENGLISH}") == ["en", "und", "en"]


def test_more_text_gives_more_confidence():
    (short,), (long,) = detect_languages(ingest_many([b"la table", FRENCH.encode()]))
    assert short.confidence_basis_points < 9000 < 9500 < long.confidence_basis_points


def test_ranges_tile_the_text_and_end_between_graphemes(jumbles):
    for document, found in zip(jumbles, detect_languages(jumbles), strict=True):
        edges = {0, *accumulate(len(cluster.encode()) for cluster in regex.findall(r"\X", document.text))}
        starts, ends = zip(*(one.normalized for one in found), strict=True)
        assert (0, *ends) == (*starts, len(document.normalized))
        assert edges.issuperset(starts)
        assert all(first.label != second.label for first, second in pairwise(found))
        for observation in found:
            observation.validate()


def test_a_change_is_placed_exactly_wherever_a_window_ends():
    words = ENGLISH.split() * 100
    for count in range(WINDOW_TOKENS - LOOKAHEAD_TOKENS - 20, WINDOW_TOKENS + 20):
        before = " ".join(words[:count]) + "\n\n"
        assert ranges(f"{before}{FRENCH}\n\n{ENGLISH}")[:2] == [("en", before), ("fr", FRENCH + "\n\n")]


def test_results_do_not_depend_on_the_batch_or_the_thread(jumbles):
    together = detect_languages(jumbles)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda document: detect_languages([document])[0], jumbles)) == together
    assert detect_languages(jumbles[::-1]) == together[::-1]


def test_results_do_not_depend_on_what_the_lexicon_forgets(jumbles):
    distinct = ingest(" ".join(map(str, range(70_000))).encode())
    assert detect_languages([*jumbles, distinct, *jumbles])[-len(jumbles) :] == detect_languages(jumbles)


def test_results_do_not_depend_on_the_cpu_and_no_index_is_out_of_bounds(jumbles, tmp_path):
    """The other process derives its own tables, and compiles for a CPU with no optional instructions."""
    script = """if True:
        import pickle, sys
        from bytecite.columns.texts import Texts
        from bytecite.language.detector import Detector
        rows = Detector().detect(Texts.of(pickle.load(sys.stdin.buffer)))
        print(rows.fields[:, : rows.firsts[-1]].tolist())
    """
    texts = [document.normalized for document in jumbles]
    texts += [b"", b"a", b" ".join(texts), " ".join(f"w{number}é" for number in range(70_000)).encode()]
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1", "XDG_CACHE_HOME": str(tmp_path)}
    other = subprocess.run(
        [sys.executable, "-c", script],
        input=pickle.dumps(texts),
        env=os.environ | settings,
        capture_output=True,
        check=True,
    )
    rows = Detector().detect(Texts.of(texts))
    assert json.loads(other.stdout) == rows.fields[:, : rows.firsts[-1]].tolist()


def test_results_change_only_with_the_release(jumbles):
    """A corpus redoes its labels only when the release changes. If this fails alone, raise `revision`."""
    found = [
        (*one.normalized, str(one.label), one.confidence_basis_points)
        for row in detect_languages(jumbles)
        for one in row
    ]
    digest = hashlib.sha256(repr(found).encode()).hexdigest()[:12]
    assert (Detector.method_release.split()[0], digest) == (
        "bytecite-language/1+977552e458bd",
        "f34a28582161",
    )


def test_a_large_document_needs_no_memory_beyond_a_fixed_amount():
    texts = Texts.of([(FRENCH + "\n").encode() * 400_000])
    Detector().detect(Texts.of([b"loads the model"]))
    tracemalloc.start()
    rows = Detector().detect(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows.sizes.tolist() == [1]
    assert peak < 30 << 20 < len(texts.data)


def test_rejected_and_blank_items_have_no_ranges():
    batch = ingest_many([b"\xff", ENGLISH.encode(), b" \n", b"a\0b"])
    assert [len(found) for found in detect_languages(batch)] == [0, 1, 0, 0]
    assert detect_languages([]) == []


@pytest.mark.parametrize("wrong", [["text"], [b"text"], "text", None])
def test_anything_but_documents_is_refused(wrong):
    with pytest.raises(TypeError, match="list of documents"):
        detect_languages(wrong)


def test_candidates_settle_short_text_and_leave_other_languages_und():
    assert labels("Dobar dan, kako ste?", ["sr", "en"]) == ["sr"]
    assert labels("Dobar dan, kako ste?", ["hr", "en"]) == ["hr"]
    assert labels(f"{ENGLISH} {GERMAN} {FRENCH}", ["en", "fr"]) == ["en", "und", "fr"]


def test_the_definition_holds_the_candidates_as_a_set():
    assert (
        Detector(["FR", "en", "fr"]).definition == Detector(["en", "fr"]).definition != Detector().definition
    )
    assert json.loads(json.dumps(Detector(["no", "en"]).definition))["candidates"] == ["en", "nb", "nn"]
    assert pickle.loads(pickle.dumps(Detector(["en"]))).definition == Detector(["en"]).definition


@pytest.mark.parametrize("candidates", [["en", "tlh"], ["en_US"], [], ["und"], "en"])
def test_a_wrong_list_of_candidates_is_refused(candidates):
    with pytest.raises(IngestError, match="InvalidLanguageLabel"):
        Detector(candidates)


def test_naming_the_method_loads_neither_numba_nor_the_model():
    script = """if True:
        import sys
        from bytecite.language.detector import Detector
        print(Detector(["en"]).definition["detector"], {"numba", "py3langid"} & set(sys.modules))
    """
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert regex.fullmatch(
        r"bytecite-language/\d+\+[0-9a-f]{12} py3langid@sha256:[0-9a-f]{16} set\(\)\n", output
    )
