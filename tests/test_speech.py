"""What of a reply is said, and in which sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embody_mqtt.protocol.messages import Reply
from embody_mqtt.speech import ReplyReader, Segmenter, spoken_sentences
from tests.peers.embody import embody

TABLE, CODE = "There is a table, which I won't read out.", "There is some code, which I won't read out."
CASES = {
    "Dr. Smith paid $3.50, e.g. for tea. He left.": ["Dr. Smith paid $3.50, e.g. for tea.", "He left."],
    "It began in 1999. Version 1.05 came later.": ["It began in 1999.", "Version 1.05 came later."],
    'She said "Go home." Then she left.': ['She said "Go home."', "Then she left."],
    '"Really?" he asked. Yes (truly.) Good!': ['"Really?" he asked.', "Yes (truly.)", "Good!"],
    "The U.S. Senate met at 3 p.m. today. Well... maybe.": [
        "The U.S. Senate met at 3 p.m. today.",
        "Well... maybe.",
    ],
    "# Title\n\n**Bold** and _soft_ and ~~gone~~ new.": ["Title", "Bold and soft and new."],
    "- milk\n- eggs\n\n1. First\n2. Second\n> Quoted.": ["milk", "eggs", "First", "Second", "Quoted."],
    "Run this:\n```sh\nrm -rf x. Oops.\n```\nDone.": ["Run this:", CODE, "Done."],
    "Here:\n| a | b |\n|---|---|\n| 1 | 2 |\nThat is all.": ["Here:", TABLE, "That is all."],
    "See [the docs](https://a.example/x.y) or https://b.example/z. Bye.": [
        "See the docs or b.example.",
        "Bye.",
    ],
    "Great 🎉 job 👍🏽! ![cat](a.png) ❤️": ["Great job!"],
    "안녕하세요. 오늘은 3.5도입니다! 좋아요?": ["안녕하세요.", "오늘은 3.5도입니다!", "좋아요?"],
    "你好。今天很好！": ["你好。", "今天很好！"],
    "Temp: 21°C | Wind: calm": ["Temp: 21°C, Wind: calm"],
    "a | b\n:-- | --:\n1 | 2\nEnd.": [TABLE, "End."],
    "In 5 - 10 minutes, 2 * 3 / 2 ≥ 3 - yes.": ["In 5 - 10 minutes, 2 × 3 / 2 ≥ 3 - yes."],
    "Try: ```sh\nrm x\n```\nSee example.com/a/b. Done.": ["Try:", CODE, "See example.com.", "Done."],
    "Mon. is free, and Jun. 5 too.": ["Mon. is free, and Jun. 5 too."],
    "42.": ["42."],
    "One.\r\n\r\nTwo.\r\n": ["One.", "Two."],
    "Hi.\n<<<VOICE\nHello.\nVOICE>>>": ["Hi.", "Hello."],
}


@pytest.mark.parametrize(("text", "sentences"), CASES.items())
def test_sentences(text, sentences):
    assert spoken_sentences(text) == sentences


@given(st.lists(st.sampled_from(list(CASES)), min_size=1, max_size=3).map("\n".join), st.randoms())
def test_the_cuts_do_not_matter(text, random):
    cuts = sorted(random.sample(range(len(text)), min(len(text), random.randint(0, 30))))
    segmenter = Segmenter()
    pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert [
        each for piece in pieces for each in segmenter.feed(piece)
    ] + segmenter.finish() == spoken_sentences(text)


@pytest.mark.parametrize("filler", ["a", "a ", ". ", "`", "[", "](", "<a ", "*", "![", "Dr. ", "1. "])
def test_no_sentence_grows_without_bound(filler):
    assert all(len(each) < 1000 for each in spoken_sentences((filler * 32_768)[:32_768]))


def test_speech_starts_on_the_first_clause():
    reading = ReplyReader(block=False).read(Reply(id="a", seq=1, text="Well now, that is a"))
    assert reading.sentences == ["Well now,"]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Long text.\n<<<VOICE\n" + "Go. " * 7 + "\nVOICE>>>\n", ["Go."] * 5),
        ("Long text.\n<<<VOICE\nNot closed.", []),
        ("<<<VOICE Not last. VOICE>>> More.", []),
        ("No block.", []),
    ],
)
def test_only_a_closed_final_block_is_spoken(text, sentences):
    reader = ReplyReader(block=True)
    pieces = [
        Reply(id="a", seq=1 + at, text=letter, final=at == len(text) - 1) for at, letter in enumerate(text)
    ]
    assert [each for piece in pieces for each in reader.read(piece).sentences] == sentences


def test_a_dry_run_needs_no_broker():
    assert embody("say", "--dry-run", "Hello, **Dr. Who**. Bye 👋").stdout == "Hello, Dr. Who.\nBye\n"
