"""Deciding, from the user's options, this machine's keyring and the folder, which keys a sync works with.

It writes nothing. Only the user ever makes a folder plain: whatever is missing or strange in it is an error.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from vibemem.base.errors import InvalidInputError, StoreError
from vibemem.sync import cipher, keyfiles, layout
from vibemem.sync.cipher import Key
from vibemem.sync.keyring import Keyring
from vibemem.sync.reports import PassphraseError, PlainFolderError
from vibemem.sync.wording import ON_SHORT_PASSPHRASES, SHORTEST_PASSPHRASE

PASSPHRASE_VARIABLE = "VIBEMEM_SYNC_PASSPHRASE"

_MOST_KEYS = 16  # trying one takes a moment
_HOW = f"Run `vibemem sync` in a terminal, or set {PASSPHRASE_VARIABLE}."


@dataclass(frozen=True)
class KeyOptions:
    passphrase: str | None = field(default=None, repr=False)
    encrypt: bool | None = None
    """True agrees to seal a plain folder, and False chooses to leave it plain."""
    named: bool = False
    """The user has just named the folder."""

    def secret(self) -> bytes | None:
        passphrase = (self.passphrase or "").strip()
        return cipher.secret_of(passphrase) if passphrase else None


def preset_passphrase() -> str | None:
    return os.environ.get(PASSPHRASE_VARIABLE)


def unlock(folder: Path, known: Keyring | None, key_options: KeyOptions) -> Keyring:
    """Raises PlainFolderError or PassphraseError if the user has to be asked."""
    keys = _unlocked(folder, known, key_options)
    # Or whoever has the old key could undo a change of passphrase by removing a file.
    is_hidden = known and keys.secret == known.secret and set(known.unopened) - keys.all_keys.keys()
    if is_hidden and not key_options.named:
        raise StoreError(
            f"The key file of another passphrase was in {folder}, and has gone again. If you changed the passphrase, "
            "put it back on the machine where you did, with `vibemem sync DIR`. If not, run that here."
        )
    return replace(keys, unopened=[])


def with_unopened_keys(folder: Path, known: Keyring) -> Keyring:
    unopened = keyfiles.find(folder).keys() - known.all_keys.keys()
    return replace(known, unopened=sorted({*known.unopened, *unopened})[:_MOST_KEYS])


def _unlocked(folder: Path, known: Keyring | None, key_options: KeyOptions) -> Keyring:
    key_files = keyfiles.find(folder)
    was_sealed = bool(known and known.keys)
    if key_options.encrypt is False:
        if key_files or _keys_in_use(folder):
            raise InvalidInputError(f"{folder} is sealed, and stays so. To sync in the clear, name another folder.")
        return Keyring()
    if known and key_files and known.published and key_files.keys() <= known.retired.keys():
        return _without_key_file(folder, known, key_options, _put_back(folder))
    if key_files:
        return _opened(folder, known or Keyring(), key_files, key_options.secret())
    if known and was_sealed:
        return _without_key_file(folder, known, key_options, _missing_key(folder))
    if _keys_in_use(folder):
        raise _missing_key(folder)
    if known and not key_options.encrypt:
        return known
    plain = _all_packs(folder)
    if plain and not key_options.encrypt:
        raise PlainFolderError(
            f"{folder} holds sessions and notes in the clear, so nothing is sent until you choose. "
            "Seal it with `vibemem sync --yes`, or leave it plain with `vibemem sync --no-encrypt`."
        )
    if not (secret := key_options.secret()):
        remedy = f"{_HOW} To sync in the clear instead, add --no-encrypt."
        raise PassphraseError(
            f"Sealing {folder} takes a passphrase, the same on all your machines.", remedy, is_new=True
        )
    _check_length(key_options.passphrase or "")
    return _with_new_key(secret, {}, plain)


def with_new_passphrase(folder: Path, keyring: Keyring, passphrase: str) -> Keyring:
    if not keyring.keys:
        raise InvalidInputError(f"{folder} is not sealed, so it has no passphrase. Seal it with `vibemem sync --yes`.")
    if not passphrase.strip() or (secret := cipher.secret_of(passphrase.strip())) == keyring.secret:
        raise InvalidInputError("The new passphrase is empty or the same as the old one. Choose another.")
    _check_length(passphrase)
    distrusted = {None, *keyring.retired}
    trusted = [name for name in _all_packs(folder) if _key_of(folder / name) not in distrusted]
    return _with_new_key(secret, keyring.all_keys, sorted({*keyring.adopted, *trusted}))


def _check_length(new: str) -> None:
    if len(new.strip()) < SHORTEST_PASSPHRASE:
        raise InvalidInputError(f"The new passphrase is too short. {ON_SHORT_PASSPHRASES}")


def _with_new_key(secret: bytes, retired: dict[str, Key], adopted: list[str]) -> Keyring:
    key = Key.derive(secret)
    return Keyring(secret, {key.id: key}, retired, adopted, published=False)


def _opened(folder: Path, known: Keyring, key_files: dict[str, list[Path]], given: bytes | None) -> Keyring:
    """Every key file must open under one passphrase or be retired, or a change of passphrase could go unnoticed."""
    if not (secret := given or known.secret):
        raise PassphraseError(f"{folder} is sealed, and this machine does not have its passphrase yet.", _HOW)
    if len(key_files) > _MOST_KEYS:
        raise StoreError(f"{folder} has over {_MOST_KEYS} key files. Remove those that you did not make.")
    same = secret == known.secret
    keys, retired = (dict(known.keys), dict(known.retired)) if same else ({}, known.all_keys)
    for id in key_files.keys() - known.all_keys.keys():
        key = Key.derive(secret, id)
        if (replaced := keyfiles.retired_by(key, key_files[id])) is not None:
            keys[id] = key
            retired |= replaced
    keys = {id: key for id, key in keys.items() if id not in retired}
    strange = [key_files[id] for id in sorted(key_files.keys() - keys.keys() - retired.keys())]
    is_present = not keys.keys().isdisjoint(key_files) or (same and not known.published)
    for copies in strange:
        if not any(map(keyfiles.contents, copies)):
            raise StoreError(f"{copies[0]} cannot be read or has not been downloaded. Try again once it has arrived.")
    if strange and (is_present or not given):
        cause = f"The passphrase of {folder} was changed on another machine, and this one needs it."
        raise PassphraseError(cause, f"{_HOW} If you did not set another, remove {strange[0][0]}.")
    if not is_present:
        raise _missing_key(folder) if same and not strange else _wrong_passphrase(folder)
    return replace(known, secret=secret, keys=keys, retired=retired, published=known.published or not same)


def _without_key_file(folder: Path, known: Keyring, key_options: KeyOptions, fault: StoreError) -> Keyring:
    """A new key file may be on its way, so the old one is put back only when the user names the folder."""
    if known.published and (not key_options.named or _keys_in_use(folder) - known.all_keys.keys()):
        raise fault
    if key_options.secret() not in (None, known.secret):
        raise _wrong_passphrase(folder)
    return replace(known, published=False)


def _all_packs(folder: Path) -> list[str]:
    return [layout.name_in_folder(path) for path in layout.listing(folder)[0]] if folder.is_dir() else []


def _keys_in_use(folder: Path) -> set[str]:
    return {id for name in _all_packs(folder) if (id := _key_of(folder / name))}


def _key_of(pack: Path) -> str | None:
    """None for a plain pack, and empty for one that does not tell."""
    with suppress(OSError):
        if header := cipher.header_of(pack):
            return header.salt.hex()
        if layout.is_plain(pack):
            return None
    return ""


def _wrong_passphrase(folder: Path) -> PassphraseError:
    return PassphraseError(
        f"That is not the passphrase of {folder}.", f"Check what you typed, or {PASSPHRASE_VARIABLE}."
    )


def _put_back(folder: Path) -> StoreError:
    return StoreError(
        f"{folder} was put back to an earlier passphrase, which machines without the new one still trust. "
        "Make sure that no lost machine can write to it, and then restore the key file: vibemem sync DIR"
    )


def _missing_key(folder: Path) -> StoreError:
    remedy = "Wait until it has arrived. If it is lost, put it back from a machine that had it: vibemem sync DIR"
    return StoreError(f"{folder} is sealed, but its key file is missing. {remedy}")
