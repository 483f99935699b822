"""Decides whether a terminator ends its sentence, from the words around it."""

from typing import NamedTuple

from bytecite.kernels.compiler import step, subroutine
from bytecite.sentences.characters import (
    ALPHANUMERIC,
    BLANK,
    CASELESS,
    CLOSER,
    DASH,
    DIGIT,
    DOT,
    EDGE,
    ELLIPSIS,
    EXTEND,
    FULL_STOP,
    IDEOGRAPH,
    LETTER,
    LOWER,
    OPENER,
    OTHER,
    PAUSE,
    PERIOD,
    QUOTE,
    TERMINATOR,
    TONE_MARK,
    UPPER,
    WHITE,
    WIDE_PERIOD,
    Text,
    byte_at,
    is_at,
    is_before,
    read,
    read_back,
    skip,
    skip_back,
)
from bytecite.sentences.endings import ELLIPSIS_DOTS, Ending
from bytecite.sentences.lexicon import (
    ABBREVIATION,
    CAPITALIZED,
    CONTINUER,
    ENDING,
    EXCLAIMED,
    NUMBERING,
    PREFIX,
    SPEECH_VERB,
    STARTER,
    UNIT,
    VOWEL,
    Language,
    look_up,
)
from bytecite.sentences.lists import roman_at
from bytecite.sentences.words import Word, skip_lead, word_at, word_before

_SHORTEST_CLAUSE = 12
_LONGEST_DOTTED_PART = 2
_LONG_WORD = 5
_SHORTENED = PREFIX | ABBREVIATION | ENDING | UNIT
_EXCLAMATION = ord("!")


class Context(NamedTuple):
    """A possible end: `sentence` is where its sentence began, and `following` is the next word's start."""

    text: Text
    language: Language
    sentence: int
    ending: Ending
    following: int


@step
def is_plain_end(text: Text, language: Language, position: int) -> bool:
    """Most sentences end in an unlisted word, a period and one space before a capital. That needs no rule."""
    if (
        byte_at(text, position) != DOT
        or byte_at(text, position + 1) != BLANK
        or not is_at(text, position + 2, UPPER)
    ):
        return False
    word = word_before(text, position)
    is_ordinary = word.kinds & ~UPPER == LOWER and word.letters > 1
    return is_ordinary and not look_up(language, text.data, word.start, word.end) & (_SHORTENED | NUMBERING)


@step
def ends_sentence(text: Text, language: Language, sentence: int, ending: Ending, rest: int) -> bool:
    """Whether `ending` ends the sentence that began at `sentence`. The text goes on at `rest`."""
    is_bracketed = is_before(text, ending.start, OPENER) and ending.closers != 0  # [...] and (!)
    following, lead = skip_lead(text, rest)
    if is_bracketed or _cannot_start(text, following):
        return False
    context = Context(text, language, sentence, ending, following)
    if (ending.closers or lead & DASH) and _quotation_goes_on(context):
        return False
    if rest == ending.end:
        return _ends_without_space(context)
    if ending.marks & (FULL_STOP | WIDE_PERIOD):
        return True
    if ending.start == sentence:
        return False
    if ending.marks & ~(PERIOD | ELLIPSIS):
        return _tone_mark_ends(context)
    return _ellipsis_ends(context) if ending.dots > 1 else _period_ends(context)


@step
def _cannot_start(text: Text, position: int) -> bool:
    kind, after = read(text, position)
    if kind == CLOSER:
        return not is_before(text, position, OPENER)
    return kind == PAUSE or (kind == PERIOD and is_at(text, after, WHITE | EDGE))


@step
def _roles(context: Context, word: Word) -> int:
    return look_up(context.language, context.text.data, word.start, word.end)


@subroutine
def _quotation_goes_on(context: Context) -> bool:
    """As in `"Why?" she asked`, `"Why?" Anna asked` and `「なぜ？」と`."""
    text = context.text
    word = word_at(text, context.following)
    roles = _roles(context, word)
    if word.first == LOWER or roles & CONTINUER:
        return True
    is_speaker = word.first == UPPER and (roles & CAPITALIZED or not roles & STARTER)
    if not (is_speaker and context.ending.marks == TONE_MARK and context.following > context.ending.end):
        return False
    is_quoted_again = is_before(text, context.following, QUOTE)
    return (
        not is_quoted_again and _roles(context, word_at(text, skip(text, word.end, WHITE))) & SPEECH_VERB != 0
    )


@subroutine
def _ends_without_space(context: Context) -> bool:
    text, ending = context.text, context.ending
    following = read(text, context.following)[0]
    # After a joining mark, the next character may belong to the same grapheme cluster.
    if is_before(text, ending.end, EXTEND) or is_at(text, ending.end, TERMINATOR):
        return False
    if ending.marks & FULL_STOP:
        return True
    if ending.marks & WIDE_PERIOD:
        return not (
            is_before(text, ending.start, DIGIT | UPPER | LOWER) and following & (DIGIT | UPPER | LOWER)
        )
    if ending.marks & TONE_MARK:
        return following == IDEOGRAPH or is_before(text, ending.start, IDEOGRAPH)
    # Addresses and identifiers are ASCII, so elsewhere a period between words has only lost its space.
    if ending.dots == 1 and following == UPPER and byte_at(text, ending.start - 1) >= 0x80:
        word = word_before(text, ending.start)
        return word.kinds == LOWER and word.letters >= _LONG_WORD and not _roles(context, word)
    return False


@subroutine
def _tone_mark_ends(context: Context) -> bool:
    text, ending = context.text, context.ending
    word = word_before(text, ending.start)
    is_one_exclamation = ending.end == ending.start + 1 and byte_at(text, ending.start) == _EXCLAMATION
    if is_one_exclamation and _roles(context, word) & EXCLAIMED:
        return False
    if not is_at(text, context.following, LOWER) or _began_small(context):
        return True
    if _roles(context, word_at(text, context.following)) & SPEECH_VERB:
        return False
    return word.first == LOWER if is_one_exclamation else word.letters > 0


@subroutine
def _ellipsis_ends(context: Context) -> bool:
    word = word_at(context.text, context.following)
    if word.first & (LOWER | DIGIT):
        return False
    if word.first == CASELESS:
        return context.ending.dots >= ELLIPSIS_DOTS
    is_detached = is_before(context.text, context.ending.start, WHITE)
    return not (is_detached and context.ending.dots == ELLIPSIS_DOTS and _roles(context, word) & CAPITALIZED)


@subroutine
def _period_ends(context: Context) -> bool:
    text = context.text
    word, following = word_before(text, context.ending.start), word_at(text, context.following)
    roles = _roles(context, word)
    if context.ending.closers & QUOTE:
        return True
    if word.letters == 1 and word.kinds == LOWER and _is_no_abbreviation(text, word, roles):
        return following.first != LOWER or _began_small(context)
    if roles & NUMBERING and _is_reference(context, following):
        return False
    if roles & UNIT and is_before(text, skip_back(text, word.start, WHITE), DIGIT):
        roles = ENDING
    if roles & PREFIX and not context.ending.closers:
        return False
    if roles & ENDING and not context.ending.closers and not _has_just_begun(context):
        return following.first & (LETTER & ~LOWER) != 0 and not _opens_aside(context, following)
    if roles & _SHORTENED or _looks_abbreviated(text, word):
        is_in_doubt = _roles(context, following) & CAPITALIZED != 0 and _has_just_begun(context)
        return _is_starter(context, following) and word.start > context.sentence and not is_in_doubt
    if word.kinds == DIGIT | PERIOD and word.start == context.sentence:  # a section's number
        return False
    if _is_ordinal(context, word, following):
        return _is_starter(context, following)
    return following.first != LOWER or _ends_before_small_letter(context, word, roles)


@step
def _ends_before_small_letter(context: Context, word: Word, roles: int) -> bool:
    text, language = context.text, context.language
    if word.kinds & DIGIT and language.ordinal_digits:
        return False
    if _began_small(context) or is_before(text, word.end, WHITE):
        return True
    last = read_back(text, word.end)[1]
    # Words are cut short after a consonant.
    is_whole = word.letters > _LONGEST_DOTTED_PART and look_up(language, text.data, last, word.end) & VOWEL
    return not roles & NUMBERING and (is_whole != 0 or word.letters > language.longest_abbreviation)


@step
def _looks_abbreviated(text: Text, word: Word) -> bool:
    """An initial, or short parts joined by periods: `J`, `prof.J`, `U.S.A`, `Ph.D`."""
    if word.kinds & DIGIT:
        return False
    if word.kinds & PERIOD:
        kind, last = read_back(text, word.end)
        return word.letters <= _LONGEST_DOTTED_PART or (kind == UPPER and is_before(text, last, PERIOD))
    return word.letters == 1 and word.first & (UPPER | LOWER) != 0


@step
def _is_no_abbreviation(text: Text, letter: Word, roles: int) -> bool:
    """Whether a small letter ends a longer word (`Anna's`, `km/h`), or is a word itself (`è`, `я`)."""
    kind, before = read_back(text, letter.start)
    if kind & (QUOTE | DASH | OTHER) and is_before(text, before, ALPHANUMERIC):
        return True
    return roles & ~VOWEL == STARTER and byte_at(text, letter.start) >= 0x80


@step
def _is_ordinal(context: Context, word: Word, following: Word) -> bool:
    text, digits = context.text, context.language.ordinal_digits
    if not digits or word.kinds & ~PERIOD != DIGIT:
        return digits > 0 and word.kinds == UPPER and roman_at(text, word.start)[1] == word.end
    if word.letters <= _LONGEST_DOTTED_PART and following.first == DIGIT:  # a date
        return True
    kind, before = read_back(text, skip_back(text, word.start, WHITE))
    is_fraction_or_score = is_before(text, word.start, PAUSE) and is_before(text, before, DIGIT)
    is_cited = kind == PERIOD and _roles(context, word_before(text, before)) & NUMBERING != 0
    most = _LONGEST_DOTTED_PART if word.kinds & PERIOD else digits
    return word.letters <= most and not is_fraction_or_score and not is_cited


@step
def _is_reference(context: Context, word: Word) -> bool:
    """What follows `No.` or `Fig.`: a number, a sign such as `§`, a letter or a Roman numeral."""
    if word.kinds & DIGIT or word.first == OTHER:
        return True
    is_numeral = word.letters > 0 and (word.letters == 1 or roman_at(context.text, word.start)[1] == word.end)
    return is_numeral and not _roles(context, word) & STARTER


@subroutine
def _is_starter(context: Context, word: Word) -> bool:
    """Whether a word is one that has a capital only at the start of a sentence."""
    is_initial = word.letters == 1 and byte_at(context.text, word.end) == DOT
    if word.first == LOWER or is_initial or _opens_aside(context, word):
        return False
    return word.first & (EDGE | ELLIPSIS | PERIOD) != 0 or _roles(context, word) & STARTER != 0


@step
def _opens_aside(context: Context, word: Word) -> bool:
    return byte_at(context.text, word.start - 1) == ord("(") and not _roles(context, word) & STARTER


@step
def _has_just_begun(context: Context) -> bool:
    """Whether the sentence is still too short to be more than an opening phrase: `At 5 a.m.`"""
    position = context.sentence
    for _ in range(_SHORTEST_CLAUSE):
        position = read(context.text, position)[1]
    return position > context.ending.end


@step
def _began_small(context: Context) -> bool:
    """Whether the writer does without capitals."""
    return is_at(context.text, context.sentence, LOWER)
