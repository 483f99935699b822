"""What holds of every map that the HTML kernels make."""

from bytecite.maps.offset_map import OffsetMap


def check_map(source, text, fields):
    text.decode()
    written = read = 0
    for segment in OffsetMap(fields):
        assert written == segment.normalized_start < segment.normalized_end
        assert read <= segment.source_start < segment.source_end <= len(source)
        written, read = segment.normalized_end, segment.source_end
        old, new = source[segment.source_start : read], text[segment.normalized_start : written]
        if segment.exact:
            assert old == new
        elif not old.startswith(b"&"):
            assert new.isspace()
            assert old.isspace() or (old.startswith(b"<") and old.endswith(b">"))
    assert written == len(text)
