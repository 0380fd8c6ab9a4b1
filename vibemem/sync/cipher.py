"""Keys and sealed files. All cryptography is libsodium's: Argon2id, secretbox and secretstream."""

import os
import struct
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

import zstandard
from nacl import bindings as sodium
from nacl.exceptions import CryptoError
from nacl.hash import blake2b
from nacl.pwhash import argon2id
from nacl.secret import SecretBox

from vibemem.sync.checks import MalformedError

VERSION = 1

_MAGIC = b"vibeseal"
_HEADER = struct.Struct(">8sB16sQ24s")
_LENGTH = struct.Struct(">I")
_CHUNK_BYTES = 1 << 20
_MOST_GROWTH = 100  # of a chunk as it is unpacked
_PASSES, _MEMORY_BYTES = 3, 64 << 20
_COMMON_SALT = b"vibemem sync key"
_MORE = sodium.crypto_secretstream_xchacha20poly1305_TAG_MESSAGE
_END_OF_INDEX = sodium.crypto_secretstream_xchacha20poly1305_TAG_PUSH
_END_OF_FILE = sodium.crypto_secretstream_xchacha20poly1305_TAG_FINAL
_Stream = sodium.crypto_secretstream_xchacha20poly1305_state


class Key(NamedTuple):
    id: str
    """Its salt, in hex."""
    value: bytes

    @classmethod
    def derive(cls, secret: bytes, id: str | None = None) -> "Key":
        """A new key, unless `id` is given."""
        salt = bytes.fromhex(id) if id else os.urandom(argon2id.SALTBYTES)
        return cls(salt.hex(), stretch(secret, salt))

    def box(self, data: bytes) -> bytes:
        return bytes(SecretBox(self._for(b"box")).encrypt(data))

    def unbox(self, boxed: bytes) -> bytes | None:
        try:
            return SecretBox(self._for(b"box")).decrypt(boxed)
        except CryptoError:
            return None

    def keyed_name(self, name: str) -> str:
        """As many hex digits as `name` has characters, from which only a holder of the key can tell the name."""
        return blake2b(name.encode(), key=self._for(b"name")).decode()[: len(name)]

    @property
    def for_streams(self) -> bytes:
        return self._for(b"stream")

    def _for(self, purpose: bytes) -> bytes:
        return bytes.fromhex(blake2b(purpose, key=self.value).decode())


class Header(NamedTuple):
    magic: bytes
    version: int
    salt: bytes
    size: int
    """Of the whole file, so that one that is still being copied is known without reading it."""
    nonce: bytes


def secret_of(passphrase: str) -> bytes:
    """What a machine keeps instead of the passphrase, and derives the folder's salted keys from.

    With it, an unattended run can open a key that another machine made from the same passphrase at the same time.
    """
    return stretch(unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass"), _COMMON_SALT)


def stretch(password: bytes, salt: bytes) -> bytes:
    return argon2id.kdf(SecretBox.KEY_SIZE, password, salt, opslimit=_PASSES, memlimit=_MEMORY_BYTES)


def header_of(path: Path) -> Header | None:
    """None if it is not a sealed file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return _read_header(file)


def seal(key: Key, index: bytes, body: Path, target: Path) -> None:
    """The index comes first, so that it can be read without the body."""
    state = _Stream()
    nonce = sodium.crypto_secretstream_xchacha20poly1305_init_push(state, key.for_streams)
    with body.open("rb") as text, target.open("wb") as out:
        out.seek(_HEADER.size)
        for part, end in ((BytesIO(index), _END_OF_INDEX), (text, _END_OF_FILE)):
            for chunk in iter(partial(part.read, _CHUNK_BYTES), b""):
                _write_chunk(out, state, chunk, _MORE)
            _write_chunk(out, state, b"", end)
        header = Header(_MAGIC, VERSION, bytes.fromhex(key.id), out.tell(), nonce)
        out.seek(0)
        out.write(_HEADER.pack(*header))


def read_index(key: Key, path: Path) -> bytes:
    with path.open("rb") as file:
        return b"".join(_read_part(file, _begin_reading(key, file), _END_OF_INDEX))


def unseal_body(key: Key, path: Path, target: Path) -> None:
    with path.open("rb") as file, target.open("wb") as out:
        state = _begin_reading(key, file)
        for _ in _read_part(file, state, _END_OF_INDEX):
            pass
        out.writelines(_read_part(file, state, _END_OF_FILE))


def _write_chunk(out: BinaryIO, state: _Stream, chunk: bytes, tag: int) -> None:
    # Padded, so that the reader's limit never shuts out an honest pack.
    packed = zstandard.compress(chunk).ljust(len(chunk) // _MOST_GROWTH + 1, b"\0")
    sealed = sodium.crypto_secretstream_xchacha20poly1305_push(state, packed, tag=tag)
    out.write(_LENGTH.pack(len(sealed)) + sealed)


def _read_header(file: BinaryIO) -> Header | None:
    start = file.read(_HEADER.size)
    return Header(*_HEADER.unpack(start)) if len(start) == _HEADER.size and start.startswith(_MAGIC) else None


def _begin_reading(key: Key, file: BinaryIO) -> _Stream:
    header = _read_header(file)
    if header is None or header.size != os.fstat(file.fileno()).st_size:
        raise MalformedError("it is not as long as it says")
    state = _Stream()
    sodium.crypto_secretstream_xchacha20poly1305_init_pull(state, header.nonce, key.for_streams)
    return state


def _read_part(file: BinaryIO, state: _Stream, end: int) -> Iterator[bytes]:
    """Nothing is unpacked before it is authenticated."""
    tag = _MORE
    while tag != end:
        try:
            [length] = _LENGTH.unpack(file.read(_LENGTH.size))
            sealed = file.read(min(length, 2 * _CHUNK_BYTES))
            chunk, tag = sodium.crypto_secretstream_xchacha20poly1305_pull(state, sealed)
        except (CryptoError, struct.error):
            raise MalformedError("it is not as it was sealed") from None
        yield _unpacked(chunk)


def _unpacked(chunk: bytes) -> bytes:
    with suppress(zstandard.ZstdError):
        if zstandard.frame_content_size(chunk) <= min(_CHUNK_BYTES, _MOST_GROWTH * len(chunk)):
            return zstandard.ZstdDecompressor().decompress(chunk, allow_extra_data=True)
    raise MalformedError("a part of it cannot be unpacked")
