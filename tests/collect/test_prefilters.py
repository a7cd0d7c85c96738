"""A quick test that spares text a slow pattern must never hide what that pattern would find."""

import re
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.collect import redact
from extractor.collect.conversation import off_record
from extractor.collect.secrets import by_label, by_shape, values

often = settings(max_examples=300)


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=14).map("".join)


def cues_in(lowered):
    return redact._CUE_FINDER.find_matches_as_indexes(lowered, overlapping=True)


@often
@given(joined("TOKEN", "Key", "\u212aey", "PİN", "ПАРОЛЬ", "密码", "sk-", " ", "…", "→", "Ⓐ", "🔑", "\ud83d", "é"))
def test_cues_are_found_in_their_places_among_any_characters(text):
    plainly = text.replace("İ", "I").encode(errors="replace").decode().lower()
    assert cues_in(redact._searchable(text)) == cues_in(plainly)


def test_no_cue_holds_a_character_that_is_passed_over():
    passed_over = re.sub(redact._MAY_BE_IN_A_CUE, "", "".join(map(chr, range(sys.maxunicode + 1))))
    assert len(passed_over.lower()) == len(passed_over)
    assert set(f"?{passed_over.lower()}").isdisjoint("".join(cue for cue, _ in redact._CUES))


@given(
    st.sampled_from(["4111 1111 1111 1111", "3782 822463 10005", "3056 930902 5904"]),
    st.sampled_from(["", " ", ".", "-", "\u00a0"]),
    st.lists(st.sampled_from("0٠०０𝟎"), min_size=19, max_size=19),
    st.text(st.characters(exclude_categories=["Nd"])),
)
def test_a_card_is_found_in_the_digits_of_any_script(card, gap, zeros, before):
    rest = (gap if each == " " else chr(ord(zero) + int(each)) for each, zero in zip(card[2:], zeros, strict=False))
    text = f"{before} {card[:2]}{''.join(rest)}"
    assert (len(before) + 1, len(text)) in by_shape.card_numbers(text)


@often
@given(st.text(st.sampled_from("abcfxAFXéÉßǅª密я²"), min_size=6, max_size=24))
def test_a_word_looks_as_the_patterns_say(word):
    for written in word, word.lower(), word.capitalize():
        assert values.look_of(written) == values._look_by_pattern(written)


@often
@given(
    joined("qxzv ", "wkjh ", "A1B2 ", "ABCDE ", "words ", "tiger", "4821", "Xy7", "!", "-", ". ", "'", "value=", " "),
    st.sampled_from(["password", "phrase", "code", "token", "hint"]),
    st.booleans(),
    st.booleans(),
)
def test_a_word_that_is_passed_over_near_a_label_is_no_secret(text, kind, is_exact, is_answer):
    label = by_label.Label(kind, 0, 0, is_exact, is_english=True)
    for word in re.finditer(values.BARE, text):
        span = by_label._own_value(text, *word.span())
        if by_label._is_plain(word) or not by_label._is_worth_weighing(text, span):
            assert by_label._near_value(text, span, label, is_later=False, is_answer=is_answer) is None


@often
@given(
    joined(
        *("don't remember this", "off the record", "#offrecord", "/off-record", "please ", "this is ", "不要记住"),
        *("forget that", "between you and me", "i ", "x", " ", ", ", " - ", ".", "\n", "_", '"', "é"),
    )
)
def test_no_request_begins_within_a_word(words):
    found, plainly = (re.finditer(pattern, words) for pattern in (off_record._REQUEST, off_record._ANY_REQUEST))
    assert [each.span() for each in found] == [each.span() for each in plainly]


@given(st.from_regex(off_record._BACK, fullmatch=True))
def test_every_way_back_on_the_record_is_looked_for(words):
    assert any(cue in words for cue in off_record._BACK_CUES)


@given(
    st.sampled_from(["<{}>", "[{}]", "＜{}＞", "&lt;{}&gt;", "&LT;{}&GT;"]),
    st.tuples(*(st.sampled_from([letter, letter.upper()]) for letter in "private")).map("".join),
    st.text(st.sampled_from("a é…İ\ud83d")),
)
def test_a_private_span_is_looked_for_in_any_spelling(tag, name, words):
    assert off_record.without_private(f"{tag.format(name)}{words}{tag.format('/' + name)}ok") == "ok"
