"""Text in any encoding as UTF-8, and back to the same bytes."""

import codecs
from dataclasses import dataclass

from suredenoise.io.record import FileError

# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = {
    "\ufeff".encode(codec): codec for codec in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
}


@dataclass(frozen=True)
class Encoding:
    """A file's codec and byte-order mark. Bytes that the codec does not know pass through unchanged."""

    codec: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def of(cls, content: bytes, codec: str | None) -> "Encoding":
        """The encoding that the byte-order mark names, or else `codec`, or else UTF-8."""
        mark = next((mark for mark in _MARKS if content.startswith(mark)), b"")
        return cls(_MARKS.get(mark, codec or "utf-8"), mark)

    def to_utf8(self, content: bytes) -> bytes:
        """The file's text, without its mark."""
        if self.codec == "utf-8":
            return content[len(self.mark) :]
        try:
            return (
                content[len(self.mark) :]
                .decode(self.codec, "surrogateescape")
                .encode("utf-8", "surrogateescape")
            )
        except (LookupError, UnicodeError) as error:
            raise FileError(f"cannot be read as {self.codec} ({error}); give its --encoding") from None

    def from_utf8(self, text: bytes) -> bytes:
        """The bytes of a file with this text."""
        if self.codec == "utf-8":
            return self.mark + text
        encoded = text.decode("utf-8", "surrogateescape").encode(self.codec, "surrogateescape")
        # Codecs such as utf-16 add a mark of their own.
        return self.mark + encoded.removeprefix(codecs.encode("", self.codec))
