"""Places where text may not be what it looks like. The scan observes, and deletes nothing."""

RELEASE = "security/1 unicode/18.0.0 confusables/17.0.0"

KINDS = ("unclosed_bidi", "invisible", "tag_characters", "terminal_escape", "mixed_script_confusable")
UNCLOSED_BIDI, INVISIBLE, TAG_CHARACTERS, TERMINAL_ESCAPE, MIXED_SCRIPT_CONFUSABLE = range(len(KINDS))

# The fields of a scan's `Rows`. KIND indexes KINDS; START and END are normalized offsets.
KIND, START, END = range(3)
