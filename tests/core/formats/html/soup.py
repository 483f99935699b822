"""Seeded pages of broken markup."""


def _tags(names):
    return [form.format(name) for name in names.split() for form in ("<{}>", "<{}>", "</{}>")]


WORDS = ["one", "two ", " é", "倉庫", " ", "\n", "\r\n", "\r", "  \t", "\f", "\v", "\xa0", "long words " * 7]
REFERENCES = ["&amp;", "&amp", "&notit;", "&notin;", "&#65;", "&#x1F600", "&#0;", "&#150;", "&#xD800;", "&#"]
REFERENCES += [
    "&",
    "&#x;",
    "&nGt;",
    "&#32;",
    "&#10;",
    "&bogus;",
    "&CounterClockwiseContourIntegral;",
    "&fjlig;",
]
SYNTAX = [
    "<",
    ">",
    "</",
    "/",
    "=",
    '"',
    "'",
    "<!--",
    "-->",
    "--!>",
    "-",
    "!",
    "<!",
    "<?",
    "<a ",
    "<b c=",
    "<i d=",
]
SYNTAX += [
    "<!DOCTYPE html>",
    "<![CDATA[",
    "]]>",
    '<a href="x>y">',
    "<a b='>' c>",
    "<b " + "e=f " * 20,
    "<P",
    "/>",
]
INLINE = _tags("a b span code")
BLOCKS = [
    *_tags("p div ul ol li dl dd dt h1 h2 pre blockquote center button object"),
    "<br>",
    "</br>",
    "<hr>",
]
RAW = _tags("script SCRIPT style title textarea xmp iframe noframes")
TEMPLATES = _tags("template")
TABLES = _tags("table tr td th tbody thead caption")
FOREIGN = [*_tags("svg math foreignObject desc mi text g"), "<svg/>", "<style/>", "<title/>", "<font size=1>"]
EVERYTHING = WORDS + REFERENCES + SYNTAX + INLINE + BLOCKS + RAW + TEMPLATES + TABLES + FOREIGN


def page(rng, pieces, most=30):
    """Drawing from a few pieces at a time makes their rare sequences likely."""
    chosen = rng.sample(pieces, min(rng.choice([4, 8, 16, 40]), len(pieces))) + rng.sample(WORDS, 3) + ["x"]
    return "".join(rng.choices(chosen, k=rng.randrange(most)))
