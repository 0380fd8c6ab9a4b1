"""Which spellings count as the same word, and that highlights land on them."""

import random
import unicodedata

import pytest

import vibemem
from support.transcripts import Chat


@pytest.mark.parametrize(
    ("text", "query", "highlighted"),
    [
        ("It retries twice", "retry", "retries"),
        ("That broke it", "breaks", "broke"),
        ("Call getUserById now", "user", "User"),
        ("Call getWombatProfile now", "wombat profile", "WombatProfile"),
        ("Call getWombatProfile now", "WombatProfile", "WombatProfile"),
        ("Call get_wombat_profile now", "getWombatProfile", "get_wombat_profile"),
        ("The parseHTTPHeaders step", "http", "HTTP"),
        ("An XMLReader", "reader", "Reader"),
        ("A utf8Decoder", "decoder", "Decoder"),
        ("\x1b[31merror\x1b[0m: no", "error", "error"),
        ("Tiếng Việt", "viet", "Việt"),
        (unicodedata.normalize("NFD", "Một café ngon"), "café", unicodedata.normalize("NFD", "café")),
        ("Ở Đà Nẵng", "da nang", "Đà Nẵng"),
        ("Große Straße in Tromsø", "tromso", "Tromsø"),
        ("Große Straße", "STRASSE", "Straße"),
        ("İstanbul'da", "istanbul", "İstanbul"),
        ("Один ёжик", "ЕЖИК", "ёжик"),
        ("Ο κόσμος", "ΚΟΣΜΟΣ", "κόσμος"),
        ("Use ＡＰＩ keys", "api", "ＡＰＩ"),
        ("The conﬁg file", "config", "conﬁg"),
        ("⚠️warning", "warning", "warning"),
        ("🤖Generated", "generated", "Generated"),
        ("यह हिन्दी है", "हिन्दी", "हिन्दी"),
        ("修复itgc后的用户身份", "用户", "用户"),
        ("修复itgc后的用户身份", "itgc", "itgc"),
        ("ﾃﾞｰﾀﾍﾞｰｽの設定", "データベース", "ﾃﾞｰﾀﾍﾞｰｽ"),
        ("데이터베이스를 고쳤다", "데이터베이스", "데이터베이스"),
        ("แก้ไขฐานข้อมูลแล้ว", "ข้อมูล", "ข้อมูล"),
        ("In C, then in C++ too", "c++", "C++"),
        ("Use force, or push --force", "--force", "--force"),
        ("The parser is slow", "parser's", "parser"),
    ],
)
def test_a_word_is_found_and_highlighted(say, marked, text, query, highlighted):
    say(text)
    assert marked(query, "--strict") == [highlighted]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Plain C only", "C++"),
        ("Plain C++ only", "C#"),
        ("Use force", '"--force"'),
        ("getUser and setName", '"user set"'),
        ("getUser comes last", '"last get"'),
        ("使用。户外", "用户"),
        ("यह हिन्दी है", "ह"),
        ("The username", "user"),
    ],
)
def test_a_near_miss_is_not_a_match(home, say, text, query):
    say(text)
    assert home.found(query) == []


def test_unspaced_text_is_found_as_a_substring_scan_finds_it(home):
    rng, chat = random.Random(1), Chat(home)
    texts = ["".join(rng.choices("用户身份修复的。", k=12)) for _ in range(60)]
    for text in texts:
        chat.user(text)
    with home.open() as memory:
        memory.reindex()
        for query in ("户", "用户", "身份的", "修复用", "的的"):
            assert memory.find(chat.id, query) == [index for index, text in enumerate(texts) if query in text]


def test_a_long_unspaced_question_relaxes_to_pairs_unless_quoted_or_found_whole(home, say, ranked):
    close, far = say("请问如何修复用户身份"), say("用户已经登录")
    say("天气很好")
    hits = home.json("search", "怎样修复用户身份")["hits"]
    assert [(hit["session"], hit["match"]) for hit in hits] == [(close, "some"), (far, "some")]
    assert ranked('"怎样修复用户身份"') == home.found("怎样修复用户身份") == []
    assert ranked("修复用户身份") == [close]


FORMS = [
    ("почини сборку перед выпуском", "сборка", "сборку"),
    ("с этой ошибкой", "ошибки", "ошибкой"),
    ("οι πίνακες άλλαξαν", "πίνακας", "πίνακες"),
    ("किताबें पढ़ो", "किताबों", "किताबें"),
    ("Bitte die Tabelle löschen", "Tabellen", "Tabelle"),
    ("Das Haus ist alt", "Häuser", "Haus"),
    ("revisa las migraciones", "migración", "migraciones"),
    ("corriger les journaux", "corrigé", "corriger"),
    ("uma configuração nova", "configurações", "configuração"),
    ("nie ma w fakturach", "faktury", "fakturach"),
]


def test_other_forms_of_a_word_are_found_in_other_languages(home, say):
    sessions = [say("Hello", text) for text, *_ in FORMS]
    home.run("reindex")
    with vibemem.open() as memory:
        for session, (text, query, form) in zip(sessions, FORMS, strict=True):
            [hit] = memory.search(query, strict=True).hits
            assert (hit.session, [hit.snippet[start:end] for start, end in hit.highlights]) == (session, [form])
            assert (memory.find(session, query), memory.highlights(text, query)) == ([1], hit.highlights)
            assert not memory.search(f"hello -{query} session:{session}").hits


def test_a_note_is_found_by_another_form(home):
    with vibemem.open() as memory:
        memory.notes.add("Релизы только по пятницам")
        assert len(memory.search("пятница").notes) == 1


def test_another_languages_stemmer_leaves_english_text_alone(say, ranked):
    say("Der Test ist nicht fertig")
    wanted = say("Which port?")
    say("The porter carried it")
    assert ranked("port") == [wanted]


def test_a_language_counts_in_a_mostly_english_archive_only_by_more_than_a_stray_word(home, say):
    say(*(f"English turn {number}" for number in range(70)), "Let the Haus process die")
    assert home.json("search", "--strict", "Häuser")["total"] == 0
    say("Der Test ist nicht fertig, und die Zeit ist knapp")
    assert home.json("search", "--strict", "Häuser")["total"] == 1
