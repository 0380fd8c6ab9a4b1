"""How a message's text is kept. Prompts and replies stay readable to plain SQL; the other nine tenths is packed."""

import threading

import zstandard

from vibemem.base.errors import DamagedError

_WORTH_PACKING_BYTES = 200
MAX_UNPACKED_BYTES = 40 << 20  # room for a file before and after an edit
_LEVEL = 3
_PLAIN_KINDS = ("user", "assistant")


class _Codecs(threading.local):
    """zstd contexts are worth keeping, and not safe to share."""

    def __init__(self) -> None:
        self.packer = zstandard.ZstdCompressor(level=_LEVEL)
        self.unpacker = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def pack(kind: str, data: bytes, frame: bytes | None = None) -> str | bytes:
    """UTF-8 `data` as text or as a zstd frame. `frame` is one that unpacks to it already."""
    if len(data) < _WORTH_PACKING_BYTES or kind in _PLAIN_KINDS:
        return data.decode()
    if frame and len(frame) < len(data):
        return frame
    return _codecs.packer.compress(data)


def unpack(body: str | bytes) -> str:
    return body if isinstance(body, str) else str(unpack_frame(body), "utf-8", "replace")


def unpack_frame(frame: bytes) -> bytes:
    try:
        if not 0 <= zstandard.frame_content_size(frame) <= MAX_UNPACKED_BYTES:
            raise zstandard.ZstdError("its size is not plausible")
        return _codecs.unpacker.decompress(frame, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise DamagedError(f"A stored message cannot be unpacked ({error}). Run `vibemem doctor --repair`.") from None
