"""Where a terminal's escape sequence ends, after ECMA-48."""

from bytecite.columns.texts import Bytes
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.scalars import scalar_at

_BELL, _LF, _ESCAPE = b"\a\n\x1b"
_DCS, _SOS, _CSI, _ST, _OSC, _APC = b"\x90\x98\x9b\x9c\x9d\x9f"
_FIRST_INTERMEDIATE, _LAST_INTERMEDIATE, _LAST_PARAMETER, _LAST_FINAL = b" /?~"
_FIRST_SHIFTED, _LAST_SHIFTED = b"@_"
_SHIFT = 0x40  # ESC and a byte from @ to _ spell the C1 control this far above the byte


@subroutine
def escape_end(data: Bytes, start: int) -> int:
    """The end of the sequence that starts at `start`, or of as much of it as is there."""
    control, position = _control_at(data, start)
    if control in (_DCS, _SOS) or _OSC <= control <= _APC:
        return _string_end(data, position)
    if control != _CSI and control != _ESCAPE:
        return position
    last_inner = _LAST_PARAMETER if control == _CSI else _LAST_INTERMEDIATE
    while position < len(data) and _FIRST_INTERMEDIATE <= data[position] <= last_inner:
        position += 1
    has_final = position < len(data) and last_inner < data[position] <= _LAST_FINAL
    return position + 1 if has_final else position


@step
def _control_at(data: Bytes, position: int) -> tuple[int, int]:
    """The scalar at `position`, reading both spellings of a C1 control alike, and where it ends."""
    scalar, width = scalar_at(data, position)
    if scalar == _ESCAPE:
        following = scalar_at(data, position + 1)[0]
        if _FIRST_SHIFTED <= following <= _LAST_SHIFTED:
            return following + _SHIFT, position + 2
    return scalar, position + width


@step
def _string_end(data: Bytes, position: int) -> int:
    """A control string runs to its terminator. Without one, only the rest of its line is reported."""
    while position < len(data) and data[position] != _LF:
        control, position = _control_at(data, position)
        if control in (_ST, _BELL):
            break
    return position
