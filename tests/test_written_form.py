"""The sentences that captions show mean what the answer does, in its language, however it was streamed."""

import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from embody_mqtt.protocol.messages import Reply
from embody_mqtt.speech import ReplyReader, Segmenter, spoken_sentences
from embody_mqtt.speech.blocks import Block, announcement

TABLE, CODE = (announcement(block, "en") for block in Block)
seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)

# A pilcrow stands where one sentence ends and the next begins.
UNCHANGED = {
    "en": [
        "It went 18→21, then 21 → 19, and 2^8 is ~256 ± 3.",
        "It is –5°C, or >=-5, and <$5 or ₹ 80 for 3 ㎏.",
        "Open Settings → Sound.¶Then x - y is 3 · 4, and 1 << 3.",
        "The ticket is Rs. 300 each.¶Turn at Elm st. and wait.",
        'He wrote "All is well." and left.¶The bus (it is red.) stops here.',
        "Do this.¶2. Stir well.",
        "I am 14.¶She is 9.¶Solve for x.¶Then rest.",
        "Der Termin ist am 14. März um neun.¶Nimm z. B. den Bus.¶Llama al Sr. Ortega hoy.",
        "1. April ist ein Montag.",
        "Πού είσαι;¶Έλα εδώ.",
        "Wait; then go.",
        "It is 12 in. long.¶Take a 3 qt. pot.¶Come in.¶It is 5 in.¶That fits.",
    ],
    "de_DE": [
        "Sie wohnt im 3. Stock, d. h. ganz oben.¶Es sind 21.¶Das reicht.",
        "Vom 14. bis 16. Mai kostet es ca. 3 Mio. Euro, u. a. Miete usw.¶Dann nichts.",
        "„Guten Morgen.“¶Sie ging am 14.3. nach Hause.",
        "Urlaub ist 3. – 5. Mai und vom 30. April–2. Mai.¶Bitte 3 Stk. kaufen.",
        "Heute ist Montag, 14. März 2027.¶Gut.",
    ],
    "es": ["La Dra. Ruiz vive en la Av. Juárez, p. ej. en el núm. 5.¶¿Vienes a EE. UU. hoy?¶Sí."],
}
CHANGED = {
    "2**3 is 2 ** 3, and w * 4 is 3*4 or 3*(1+2).": ["2^3 is 2 ^ 3, and w × 4 is 3×4 or 3×(1+2)."],
    "It is **21**, *2* more than **a**5.": ["It is 21, 2 more than a5."],
    "It drops to - 4 degrees.": ["It drops to -4 degrees."],
    "It was ~~18~~21, 1<br>2, 18➡️21 and `-5`.": ["It was 21, 1 2, 18→21 and -5."],
    "On **~~next Monday. Or~~** Tuesday, <del>at 5</del> for ~~$20~~$15.": ["On Tuesday, for $15."],
    "It is ~~5 away. Go.\nSee `~~this~~`.": ["It is 5 away.", "Go.", "See this."],
    "Backup ✅, deploy ❌": ["Backup ✓, deploy ✗"],
    "Milk✔️ eggs ✖ but 3 ✖️ 4": ["Milk ✓ eggs ✗ but 3 × 4"],
    "Done ✅! Saved.✅✅ All is well.": ["Done!", "Saved.", "All is well."],
    "Backup: ✅": ["Backup: ✓"],
    "Deploy, ❌\nTests ✅": ["Deploy, ✗", "Tests ✓"],
    "- Backup ✅\n- [x] milk\n- [ ] eggs": ["Backup ✓", "☑ milk", "☐ eggs"],
    "→ Next - and last.": ["Next and last."],
    "母は「おいで！」と呼んだ。「はい。」彼は来た。": [
        "母は「おいで！」と呼んだ。",
        "「はい。」",
        "彼は来た。",
    ],
    "ठीक है।चलो। ဟုတ်ကဲ့။သွားမယ်။": ["ठीक है।", "चलो।", "ဟုတ်ကဲ့။", "သွားမယ်။"],
    "1. April\n2. May": ["April", "May"],
    "See <https://www.a.example/x> (or https://me:pw@b.example:81/Köln).": ["See a.example (or b.example)."],
    f"See https://a.example/{'x' * 300} today.": ["See a.example today."],
    "<think>\nHm. | a |\n</think>\n\nRain.<thinking>Never closed.": ["Rain."],
    "```\n<think>\n```\nA tag.": [CODE, "A tag."],
    "Room|Heat\n---|---\nHall. Big|19\nWarm.": [TABLE, "Warm."],
    "3 | 4\n|x| is 5": ["3, 4", "|x| is 5"],
    "Run:\n\n    a = 1\n\n    b = 2\n\nDone.": ["Run:", CODE, "Done."],
    "```\na\n```\n```\nb": [CODE, CODE],
}
CASES = [
    (language, each.replace("¶", " "), each.split("¶"))
    for language in UNCHANGED
    for each in UNCHANGED[language]
]
CASES += [("en", *each) for each in CHANGED.items()]


def streamed(pieces, language="en"):
    reader = ReplyReader(block=False, language=language)
    replies = [
        Reply(id="a", seq=at, text=piece, final=at == len(pieces)) for at, piece in enumerate(pieces, 1)
    ]
    return [each for reading in map(reader.read, replies) if reading for each in reading.sentences]


@pytest.mark.parametrize(("language", "text", "sentences"), CASES)
def test_the_written_form(language, text, sentences):
    assert spoken_sentences(text, language=language) == sentences


def test_a_block_is_announced_in_the_voices_language():
    said = {spoken_sentences("| a |", language=each)[0] for each in ("en", "de-AT", "es", "fr", "ko")}
    assert len(said) == 5
    assert spoken_sentences("| a |", language="fi") == [TABLE]


NUMBERS = st.integers(0, 9999).map(str) | st.sampled_from(["3.5", "0.25"])
SIGNS = {sign: sign for sign in "→←↔⇒^–−-+±×÷/~<>≤≥≈≠=%‰°·€₹&"} | {
    "*": "×",
    "**": "^",
    "->": "->",
    ">=": ">=",
}


@seeded
@given(
    NUMBERS,
    st.sampled_from(list(SIGNS)),
    NUMBERS,
    st.sampled_from(["", " "]),
    st.sampled_from(["", "**", "_"]),
)
def test_no_sign_is_lost(first, sign, second, space, emphasis):
    said = spoken_sentences(f"We got {emphasis}{first}{space}{sign}{space}{second}{emphasis} today.")
    assert said == [f"We got {first}{space}{SIGNS[sign]}{space}{second} today."]


@seeded
@given(
    st.lists(st.integers(0, 999).map(str), min_size=2, max_size=2),
    st.lists(
        st.characters(categories=["S", "Pd", "Pc", "Zs"])
        | st.sampled_from([*"*_\\|#[~🎉", "<br>", "&nbsp;"]),
        min_size=1,
        max_size=3,
    )
    .map("".join)
    .filter(lambda between: "`" not in between),
)
def test_two_numbers_never_become_one(numbers, between):
    assert (
        re.findall("[0-9]+", " ".join(spoken_sentences(f"We got {between.join(numbers)} today."))) == numbers
    )


SCRAPS = [
    "<think>",
    "</think>",
    "```",
    "|",
    "---",
    "\n",
    "\n",
    " ",
    " ",
    "1.",
    "März",
    "*",
    "-",
    "5",
    "Oh,",
    "。",
    "「",
    "~~",
    "✅",
    "[ ]",
]
TEXTS = st.lists(st.sampled_from([text for _, text, _ in CASES]) | st.sampled_from(SCRAPS), max_size=12).map(
    "".join
)


@seeded
@given(TEXTS, st.sampled_from(list(UNCHANGED)), st.data())
def test_the_chunks_make_no_difference(text, language, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    segmenter = Segmenter(language)
    said = [each for start, end in pairwise([0, *cuts, None]) for each in segmenter.feed(text[start:end])]
    assert said + segmenter.finish() == spoken_sentences(text, language=language)


@pytest.mark.parametrize(("language", "text", "sentences"), CASES)
def test_a_streamed_reply_differs_only_by_its_early_first_clause(language, text, sentences):
    said = streamed(text, language)
    assert said == sentences or [" ".join(said[:2]), *said[2:]] == sentences


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("料金は２，５００円です。", "料金は２，５００円です。"),
        ("On Monday, March 14, 2027, we leave.", "On Monday, March 14, 2027,"),
        ("Wait 20 – 25 days, then call.", "Wait 20 – 25 days,"),
        ("It starts at 6: 30, so hurry.", "It starts at 6: 30,"),
        ("It takes 2 hours and 5 minutes.", "It takes 2 hours and 5 minutes."),
        ("The lamp is on and the door is shut.", "The lamp is on"),
    ],
)
def test_a_first_clause_is_never_cut_inside_a_number_a_date_or_a_time(text, first):
    assert streamed(text)[0] == first


@pytest.mark.parametrize(
    ("text", "has_ended"),
    [
        ("Done.", True),
        ('It says "Done."', True),
        ('It says "Done." ', True),
        ("Ask Dr.", False),
        ("am 14. ", False),
    ],
)
def test_a_pause_ends_only_a_whole_sentence(text, has_ended):
    segmenter = Segmenter()
    assert segmenter.feed(text) + segmenter.take_ended() == [text.strip()] * has_ended
