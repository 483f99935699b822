"""The text boundary: strict decoding, LF and NFC, lines and blocks."""
