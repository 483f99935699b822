"""Each example is written with ‖ where a sentence ends."""

import pytest

from bytecite import segment

ENGLISH = {
    "titles": "Dr. Okafor met Mrs. Lee.‖ They talked.",
    "initials": "J. R. R. Tolkien wrote it.‖ So did C.S. Lewis.",
    "a letter before a starter": "Plan B.‖ Then we left.",
    "abbreviations": "It left the U.K. in May.‖ She works at Acme Inc.‖ It pays well.",
    "an abbreviation that likes to end": "Bring figs, nuts, etc. and tea.‖ Bring cups, etc.‖ Omar has none.",
    "numbering words": "See Fig. 3 and vol. IV.‖ I said no.‖ Omar agreed.",
    "numbers": "It rose 3.5% in 1999.‖ 2000 was worse.",
    "citations": "See Roe v. Doe, 12 F.3d 45 (9th Cir. 1999).‖ Id. at 46.‖ See 28 U.S.C. § 1331.",
    "addresses": "Open www.example.com/a.B?x=1.‖ Write to A.B@example.org.‖ Call os.Exit now.",
    "ellipses": "Wait... what?‖ Well…‖ Maybe [...] Not.",
    "no capitals": "i went there.‖ it was great!!!‖ go see it .‖ ok",
    "faces": "Great food! :)‖ We will be back. 😀‖ Yes.",
    "notes": "It is true.[1]‖ But not always.²‖ Fine.",
    "emphasis": "**Note.**‖ *This too.*‖ Done.",
    "speech": '"Why?" Anna asked.‖ "Because!" he said.‖ "Go."‖ He left.',
    "a quotation inside a sentence": 'He said "Stop. Go home." and left.‖ She stayed.',
    "a quotation of whole sentences": "“It rained.‖ We left.”‖ So she says.",
    "an aside": "It works (see the log. It is long) quite well.‖ Yes.",
    "sentences in brackets": "(This is one.‖ This is two.)‖ This is three.",
    "an unbalanced quote": 'He said "hello.‖ Nobody came.‖ It was late.',
    "an unbalanced bracket": "He left (at last.‖ Nobody came.‖ It was late.",
    "smileys are no brackets": "Too bad :( We lost.‖ We play again :) soon.",
    "wrapped lines": "It was\nMr.\nLee who\r\ncame.‖\nHe sat.",
    "blank lines": "Title‖\n\nText by Dr.‖\r\n \r\nMore‖\u2029Last",
    "dashed items": "Buy:‖\n- eggs‖\n- milk and\n  bread‖\n- tea",
    "numbered items": "Steps‖\n1. Open it‖\n2. Close it.‖ Wait.‖\n3. Leave",
    "lettered items": "You shall:‖\n(a) pay;‖\n(b) stay.",
    "roman items": "Parts‖\ni. one‖\nii. two‖\niii. three‖\niv. four",
    "items on one line": "1) Wash it‖ 2) Dry it",
    "bullets": "• One‖ • Two",
    "a wrap before a number": "It is in chapter\n1.‖ That one is long\n- or so I hear.",
    "section numbers": "1.2. Scope of work.‖ This covers it.",
    "headings and tables": "# Title‖\nSome\ntext‖\n| a | b |‖\n| c | d |",
}
OTHERS = [
    ("de", "Am 3. Oktober kam er, d. h. zu spät.‖ Siehe Abs. 2.‖ Gerichte prüfen das."),
    ("de", "»Hallo.«‖ „Was?“, fragte sie.‖ Es kostet 5 Mio. Euro."),
    ("fr", "« Bonjour ! » dit-il.‖ « Ça va ? »‖ M. Dupont est là."),
    ("es", "¿Vino la Sra. Ruiz?‖ ¡Sí!‖ Vive en EE. UU. desde 2001."),
    ("it", "Non so chi è.‖ Marco cita l'art. 5 del cod. civ. italiano."),
    ("cs", "Narodil se 12. 3. 1990 v Brně.‖ Karel IV. Lucemburský ne."),
    ("ru", "Он жил в г. Омске.‖ А. С. Пушкин умер в 1837 г.‖ Дантес уехал.‖ — Кто? — спросил он."),
    ("el", "Πού είναι;‖ Εδώ."),
    ("hy", "Ո՞վ է:‖ Ես եմ։‖ Լավ"),
    ("hi", "डॉ. राम आए।‖ वे बैठे |‖ ठीक"),
    ("ar", "جاء د. أحمد.‖ هل رأيته؟‖ نعم."),
    ("ko", '2020. 1. 5. 회의가 있었다.‖ "왜?" 하고 물었다.'),
    ("zh", "他说：“你好。”‖她走了。‖“再见！”‖好的!‖我看了《你好！北京》这本书。"),
    ("zh", "他说：“你好。\n”‖她走\n了。"),
    ("am", "ሰላም ነው፡፡‖ ደህና፡ ነኝ::‖ አዎ።"),
    ("ja", "「はい。」と言った。‖「行こう。」‖彼は３．５キロ歩いた。"),
    ("sw", "Habari yako, J. Mwangi?‖ Nzuri sana.‖ Karibu."),
    ("ka", "ის მოვიდა.‖ ჩვენ წავედით."),
]


def check(marked, language):
    found = [span.sent for span in segment(marked.replace("‖", ""), language)]
    assert found == [sentence.strip() for sentence in marked.split("‖")]


@pytest.mark.parametrize("marked", ENGLISH.values(), ids=ENGLISH)
def test_english_splits_where_marked(marked):
    check(marked, "en")


@pytest.mark.parametrize(("language", "marked"), OTHERS)
def test_other_languages_split_where_marked(language, marked):
    check(marked, language)


@pytest.mark.parametrize("tag", ["de", "DE", "de-AT", "de_CH", "deu"])
def test_a_tag_picks_the_rules_of_its_primary_subtag(tag):
    check("Er kam am 3. Oktober.", tag)


@pytest.mark.parametrize("tag", ["und", "tlh", ""])
def test_an_unknown_language_gets_the_defaults(tag):
    check("Er kam am 3.‖ Oktober.", tag)


def test_decomposed_abbreviations_are_known():
    check("Vea la pa\u0301g. 5 del libro.", "es")
