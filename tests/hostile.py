"""Seeded sources that are full of what the boundary can get wrong."""

PIECES = [
    *"ae xq.\t\n\n\r\x0b\x0c\x1c\x7f\x85\xa0\xad\xe9\u00a9",
    "\r\n",
    " " * 70,
    "plain words " * 5,
    *"\u0301\u0323\u0307\u0327\u0338\u0344\u0345\u034f\u0334\u05b0",  # marks of many classes
    *"\u1100\u1161\u11a8\uac00\uac01\u1176\u115f",  # Hangul
    *"\u0915\u094d\u093c\u0958\u093f\u0928\u0bc6\u0bbe\u0b95\u09c7\u09be\u0cc6\u0cc2\u0cd5\u0dd9\u0dcf\u0dca",
    *"\u0f73\u0f71\u0f72\u0e33\u1025\u102e\U000113c2\U000113c5\U0001611e\U00016d63\U00016d67",
    *"\u0600\U000110bd\u200d\u200d\u200c\ufe0f\u2194\U0001f600\U0001f3fd\U0001f1e6\U0001f1fa",
    *"\u2028\u2029\u2000\u3000\u1680\u200b\ufeff\u212b\u2126\uf900\U0001d15e\U0002f800\u4e2d\u0438\u304b\u3099",
    *"\ue000\ud7ff\uffff\U0010ffff\u1cf5",
]
DAMAGE = [b"\0", b"\x80", b"\xc0\x80", b"\xc2", b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\xf0\x8f\xbf\xbf"]
DAMAGE += [b"\xf4\x90\x80\x80", b"\xf5\x80\x80\x80", b"\xff\xfe", b"\xfe\xff", b"\xe2\x82", b"\xf0\x9f\x98"]


def text(rng, most=60):
    """Drawing from a few pieces at a time makes their rare sequences likely."""
    pieces = rng.sample(PIECES, rng.choice([2, 4, 8, 30]))
    return "x" * rng.choice([0, 0, rng.randrange(70)]) + "".join(rng.choices(pieces, k=rng.randrange(most)))


def source(rng):
    data = b"\xef\xbb\xbf" * (rng.random() < 0.1) + text(rng).encode()
    if rng.random() < 0.15:
        at = rng.choice([0, len(data), rng.randrange(len(data) + 1)])
        data = data[:at] + rng.choice(DAMAGE) + data[at:]
    return data
