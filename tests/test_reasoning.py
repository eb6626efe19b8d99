"""A model's reasoning is never part of a reply."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import embody_mqtt
from embody_mqtt.speech.reasoning import without_reasoning
from tests.peers.members import config_for
from tests.peers.spy import Spy

CASES = [
    ("<think>hmm</think>\n\nHello.", "Hello."),
    ("One <THINK>a < b </thought></Think>two<thinking>x</thinking>.", "One two."),
    ("<thought>a</thought><reasoning>b</reasoning> 안녕", "안녕"),
    ("Yes.<think>never closed </thi", "Yes."),
    ("</think>Hello", "Hello"),
    ("  1 < 2, <b>bold</b>, <thinker> <thi", "  1 < 2, <b>bold</b>, <thinker> <thi"),
    ("Use `<think>` and `</think>`.", "Use `<think>` and `</think>`."),
    ("<think>`code`</think>Done", "Done"),
]
SCRAPS = ["<think>", "</think>", "<thinking>", "</thinking>", "<thi", "nk>", "<", "`", " ", "\n", "word"]


def filtered(pieces):
    return "".join(without_reasoning(pieces))


@pytest.mark.parametrize(("text", "reply"), CASES)
def test_reasoning_goes_and_all_else_stays(text, reply):
    assert filtered([text]) == filtered(text) == reply


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.sampled_from([text for text, _ in CASES]) | st.lists(st.sampled_from(SCRAPS)).map("".join), st.data()
)
def test_the_chunking_makes_no_difference(text, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    assert filtered(text[start:end] for start, end in pairwise([0, *cuts, None])) == filtered([text])


def test_words_are_not_held_back():
    assert list(without_reasoning(["<think>", "a", "</think>Hi", " you <", "3"])) == [
        "",
        "",
        "Hi",
        " you ",
        "<3",
    ]


def test_any_brains_reasoning_stays_off_the_broker(mosquitto):
    config = config_for(mosquitto.url, agent={"trust_anonymous_broker": True})
    with Spy(mosquitto.port) as spy, embody_mqtt.Agent(lambda _: iter("<think>ZZZ</think>Hi"), config=config):
        spy.wait_for_agent()
        assert spy.answer(spy.ask("hello"))["text"] == "Hi" and "ZZZ" not in str(spy.messages)
