"""Looking inside the packs of a sync folder, as a machine with the passphrase can."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import apsw

from support.home import PASSPHRASE
from vibemem.sync import cipher


def key_of(file, passphrase=PASSPHRASE):
    return cipher.Key.derive(cipher.secret_of(passphrase), cipher.header_of(file).salt.hex())


def unsealed(file, passphrase=PASSPHRASE):
    """The bytes of any file, decrypted if it is a sealed pack."""
    if not cipher.header_of(file):
        return file.read_bytes()
    with TemporaryDirectory() as scratch:
        cipher.unseal_body(key_of(file, passphrase), file, body := Path(scratch, "body"))
        return body.read_bytes()


def holds(folder, text, passphrase=PASSPHRASE):
    return any(text.encode() in unsealed(file, passphrase) for file in folder.rglob("*") if file.is_file())


def query(file, sql):
    with closing(apsw.Connection(":memory:")) as db:
        db.deserialize("main", unsealed(file))
        return db.execute(sql).fetchall()
