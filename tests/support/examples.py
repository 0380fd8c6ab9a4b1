"""Reads fixtures/redaction, and makes up the values, so that nothing shaped like a key is committed.

An example is a line, in which ⏎ is a line break and ⇥ a tab. «kind» stands for a secret, and the same in single angle
quotes for a harmless value.
"""

import base64
import random
import re
import string
import uuid
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "fixtures/redaction"
ALPHABETS = {
    "any": string.ascii_letters + string.digits,
    "url": string.ascii_letters + string.digits + "-_",
    "hex": "0123456789abcdef",
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + "234567",
    "letters": string.ascii_lowercase,
    "digits": "123456789",
    "signs": string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)",
}
WORDS = ["maple", "tiger", "river", "cobalt", "winter", "falcon", "meadow", "copper", "lantern", "walrus", "velvet"]


def make_up(kind, chance):
    """`hex32` is 32 of that alphabet, `base32` is 32 bytes in base64, and `a+b` is both. Other text stays."""
    if "+" in kind:
        return "".join(make_up(part, chance) for part in kind.split("+"))
    name, length = re.fullmatch(r"(.*?)(\d*)", kind).groups()
    word, other, number = *chance.sample(WORDS, 2), chance.randint(10, 2030)
    if name in ALPHABETS:
        return "".join(chance.choices(ALPHABETS[name], k=int(length)))
    if name == "base":
        return base64.b64encode(chance.randbytes(int(length))).decode()
    made = {
        "word": word + other,
        "words": " ".join(chance.choices(WORDS, k=int(length or 1))),
        "uuid": str(uuid.UUID(int=chance.getrandbits(128))),
        "human": chance.choice(
            [
                f"{word.title()}{number}!",
                f"{word}{number}",
                f"{word.title()}#{other}{number}",
                f"{word.title()}_{number}x",
            ]
        ),
    }
    return made.get(name, kind)


def read_examples(path, seed=0):
    """Each text, and what should be left of it, with § for each secret."""
    chance = random.Random(seed)
    for line in path.read_text("utf-8").splitlines():
        if line and not line.startswith("## "):
            line = re.sub("‹(.*?)›", lambda slot: make_up(slot[1], chance), line).replace("⏎", "\n").replace("⇥", "\t")
            yield re.sub("«(.*?)»", lambda slot: make_up(slot[1], chance), line), re.sub("«.*?»", "§", line)
