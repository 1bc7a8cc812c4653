"""The one place where the bytes of a user's file become text."""

from collections.abc import Mapping

import webencodings

# Decoding leaves a code of its own for each byte that is not UTF-8. These tables say what such a byte means.
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]) for byte in range(0x80, 0x100)}
WINDOWS_LETTERS = {code: byte.decode("cp1252", "replace") for code, byte in _STRAY_BYTES.items()}
C_ESCAPES = {code: f"\\{byte[0]:o}" for code, byte in _STRAY_BYTES.items()}  # so a string keeps its value


def decode(data: bytes, stray_bytes: Mapping[int, str] = WINDOWS_LETTERS) -> str:
    """The text with plain newlines. It is UTF-8, unless a byte-order mark says otherwise."""
    text: str = webencodings.decode(data, "utf-8", errors="surrogateescape")[0]
    return text.translate(stray_bytes).replace("\r\n", "\n").replace("\r", "\n")
