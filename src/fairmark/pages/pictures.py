"""Images as data addresses, so that a page needs no other file."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

LARGEST_PICTURE = 4_000_000
BYTES_PER_PAGE = 12_000_000
PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_SIGNATURES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF": "image/webp",
}


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


LEFT_OUT = _data_address(
    "image/svg+xml",
    b'<svg xmlns="http://www.w3.org/2000/svg" width="170" height="28">'
    b'<rect width="170" height="28" rx="4" fill="#eef1f4"/><text x="85" y="19" text-anchor="middle" '
    b'font-family="sans-serif" font-size="13" fill="#55606c">Picture not included</text></svg>',
)


class Pictures:
    """The images of one page. An SVG is only ever shown as an image, in which its scripts cannot run."""

    def __init__(self, folder: Path, redact: Callable[[str], str]) -> None:
        self._folder = folder.resolve()
        self._redact = redact
        self._room = BYTES_PER_PAGE

    def from_bundle(self, bundle: Mapping[str, Any]) -> str:
        """The image in an output or an attachment."""
        kind = next((kind for kind in PICTURE_TYPES if kind in bundle), "")
        data = str(bundle.get(kind, ""))
        return self._inline(data.encode(errors="replace") if "<svg" in data else _decode(data))

    def from_address(self, address: str, attachments: Mapping[str, Any]) -> str:
        if address.startswith("attachment:"):
            name = address.removeprefix("attachment:")
            return self.from_bundle(attachments.get(name) or attachments.get(unquote(name)) or {})
        if address.startswith("data:"):
            return self._inline(_decode(address.partition(";base64,")[2]))
        return self._inline(self._read(unquote(address)))

    def _read(self, name: str) -> bytes:
        path = self._folder / name
        try:
            # A path that resolves to itself has no link and no `..` in it.
            inside = path.is_relative_to(self._folder) and path.resolve() == path
            fits = inside and path.is_file() and path.stat().st_size <= min(LARGEST_PICTURE, self._room)
            return path.read_bytes() if fits else b""
        except (OSError, ValueError, RuntimeError):
            return b""

    def _inline(self, content: bytes) -> str:
        # Judged by content: a name ending in .png must not smuggle out the graded notebook.
        kind = next((kind for start, kind in _SIGNATURES.items() if content.startswith(start)), "")
        if len(content) > min(LARGEST_PICTURE, self._room):
            return LEFT_OUT
        if not kind and content.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<") and b"<svg" in content[:2000]:
            kind, content = "image/svg+xml", self._redact(content.decode(errors="replace")).encode()
        self._room -= len(content)
        return _data_address(kind, content) if kind else LEFT_OUT


def _decode(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError:
        return b""
