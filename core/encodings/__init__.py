"""UTF-16, UTF-32 and the legacy encodings of the WHATWG Encoding Standard, mapped to their bytes."""
