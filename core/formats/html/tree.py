"""What a tag opens and closes: the part of the HTML Standard's tree construction that decides text.

Each rule returns the strongest break of the elements that it opened or closed.
"""

from bytecite.columns.texts import Bytes
from bytecite.formats.html.characters import word_of
from bytecite.formats.html.elements import (
    BREAK_BITS,
    CLOSES_P,
    FOREIGN,
    FOREIGN_LABEL,
    HIDDEN,
    HOLDS_HTML,
    LEAVES_FOREIGN,
    LINE,
    LIST,
    NO_BREAK,
    PARAGRAPH,
    PASSES_ITEMS,
    PREFORMATTED,
    SCOPE,
    SPACE,
    TABLE_PART,
    TRACKED,
    tags,
    traits_of,
)
from bytecite.formats.html.open_elements import (
    IS_FOREIGN,
    ITEM_DEPTH,
    MODE,
    ROOT,
    SCOPE_DEPTH,
    TAG,
    OpenElements,
    close,
    current,
    depth,
    depth_of,
    family,
    push,
)
from bytecite.formats.html.outline import CODE_ROW, LINK_ROW, close_inline_node, open_inline_node
from bytecite.formats.html.tokens import START_TAG, Token, has_attribute, is_self_closing
from bytecite.kernels.compiler import step, subroutine

_A, _BR, _BUTTON, _FONT, _H1, _OPTION, _P, _TEMPLATE = tags("a br button font h1 option p template")
_DD, _DT, _LI, _OL, _UL = tags("dd dt li ol ul")
_TABLE, _TBODY, _TD, _TFOOT, _TH, _THEAD, _TR = tags("table tbody td tfoot th thead tr")
_COLOR, _FACE, _HREF, _SIZE = map(word_of, (b"color", b"face", b"href", b"size"))


@subroutine
def start_element(stack: OpenElements, token: Token) -> int:
    """Apply a start tag in HTML content."""
    tag, traits = token.tag, traits_of(token.tag)
    if traits & TABLE_PART:
        return _start_table_part(stack, token)
    strength = NO_BREAK
    sibling = _open_sibling(stack, tag)
    if sibling != ROOT:
        strength = close(stack, sibling, token)
    if traits & CLOSES_P and _is_in_scope(stack, _P):
        strength = max(strength, close(stack, depth_of(stack, _P), token))
    if family(tag) == _H1 and family(current(stack, TAG)) == _H1:
        strength = max(strength, close(stack, depth(stack), token))
    if traits & LIST and current(stack, MODE) & LIST:  # a list stays one block with the lists inside it
        traits = traits & ~BREAK_BITS | LINE
    if traits & TRACKED:
        push(stack, tag, traits, token.start)
    return max(strength, traits & BREAK_BITS)


@subroutine
def end_element(stack: OpenElements, token: Token) -> int:
    """Apply an end tag. One that matches nothing is ignored, except that `</p>` makes an empty paragraph."""
    tag, traits = token.tag, traits_of(token.tag)
    target = depth_of(stack, tag)
    if target != ROOT and (
        target == depth(stack)
        or tag == _TEMPLATE
        or current(stack, MODE) & stack.entries[target, MODE] & IS_FOREIGN
        or _is_in_scope(stack, tag)
    ):
        return close(stack, target, token)
    return PARAGRAPH if tag == _P else NO_BREAK if traits & TRACKED else traits & BREAK_BITS


@step
def _is_in_scope(stack: OpenElements, tag: int) -> bool:
    limit = current(stack, SCOPE_DEPTH)
    if tag == _P:
        limit = max(limit, depth_of(stack, _BUTTON))
    elif tag == _LI:
        limit = max(limit, depth_of(stack, _OL), depth_of(stack, _UL))
    elif tag == _TABLE or traits_of(tag) & TABLE_PART:
        limit = max(depth_of(stack, _TABLE), depth_of(stack, _TEMPLATE))
    return depth_of(stack, tag) >= max(limit, ROOT + 1)


@step
def _open_sibling(stack: OpenElements, tag: int) -> int:
    """The depth of the element whose end tag the start of `tag` implies, or ROOT."""
    if tag in (_LI, _DD, _DT):
        item = current(stack, ITEM_DEPTH)
        open_tag = stack.entries[item, TAG]
        is_sibling = open_tag == _LI if tag == _LI else open_tag in (_DD, _DT)
        return item if is_sibling else ROOT
    if (tag in (_TABLE, _BUTTON, _OPTION)) and depth_of(stack, tag) >= current(stack, SCOPE_DEPTH):
        return depth_of(stack, tag)
    return ROOT


@step
def _start_table_part(stack: OpenElements, token: Token) -> int:
    tag, table = token.tag, depth_of(stack, _TABLE)
    if table <= depth_of(stack, _TEMPLATE):
        return NO_BREAK
    is_cell = tag in (_TD, _TH)
    parent = table
    if is_cell or tag == _TR:
        parent = max(parent, depth_of(stack, _TBODY), depth_of(stack, _THEAD), depth_of(stack, _TFOOT))
    if is_cell:
        parent = max(parent, depth_of(stack, _TR))
    strength = close(stack, parent + 1, token)
    if (is_cell or tag == _TR) and parent == table:
        push(stack, _TBODY, traits_of(_TBODY), token.start)
    if is_cell and current(stack, TAG) != _TR:
        push(stack, _TR, traits_of(_TR), token.start)
    push(stack, tag, traits_of(tag), token.start)
    return max(strength, traits_of(tag) & BREAK_BITS)


@subroutine
def leaves_foreign(stack: OpenElements, data: Bytes, token: Token) -> bool:
    """Whether a tag in SVG or MathML belongs to HTML, in which case the foreign elements are closed."""
    if token.kind != START_TAG:
        leaves = token.tag == _P or token.tag == _BR
    elif token.tag == _FONT:
        leaves = (
            has_attribute(data, token, _COLOR)
            or has_attribute(data, token, _FACE)
            or has_attribute(data, token, _SIZE)
        )
    else:
        leaves = traits_of(token.tag) & LEAVES_FOREIGN != 0
    while leaves and current(stack, MODE) & FOREIGN:
        close(stack, depth(stack), token)
    return leaves


@subroutine
def start_foreign_element(stack: OpenElements, data: Bytes, token: Token) -> int:
    """Apply the start tag of an SVG or MathML element, which may close itself and never holds raw text."""
    tag, named = token.tag, traits_of(token.tag)
    if not named & (FOREIGN | HOLDS_HTML | FOREIGN_LABEL | HIDDEN) or is_self_closing(data, token):
        return NO_BREAK
    strength = SPACE if named & FOREIGN_LABEL else NO_BREAK
    traits = SCOPE if named & HOLDS_HTML else FOREIGN | PASSES_ITEMS | named & HIDDEN
    push(stack, tag, traits | strength | IS_FOREIGN, token.start)
    return strength


@subroutine
def note_inline_node(stack: OpenElements, data: Bytes, token: Token) -> None:
    """Start or end a link or inline code. Neither nests in its own kind, and code in `pre` adds nothing."""
    row = LINK_ROW if token.tag == _A else CODE_ROW
    close_inline_node(stack.outline, row, token.start)
    if token.kind != START_TAG:
        return
    if has_attribute(data, token, _HREF) if token.tag == _A else not current(stack, MODE) & PREFORMATTED:
        open_inline_node(stack.outline, row, token.tag, token.start, depth(stack))
