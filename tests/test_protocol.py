import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol.catalogue import PERSONA_COMMANDS
from embody_mqtt.protocol.commands import SetMood, SetState, parse_command
from embody_mqtt.protocol.messages import Question
from embody_mqtt.protocol.rate import RateLimit


@pytest.mark.parametrize(
    "payload", [b"happy", b"  HAPPY\r\n", b"\xef\xbb\xbfhappy", b'{"mood": " Happy", "later": 1}']
)
def test_a_word_is_read_however_it_is_typed(payload):
    assert parse_command("mood", payload) == SetMood(mood="happy")


@pytest.mark.parametrize(("payload", "on"), [(b"ON", True), (b" off ", False), (b'{"sleep": true}', True)])
def test_sleep_is_a_switch(payload, on):
    assert parse_command("sleep", payload).sleep is on


@pytest.mark.parametrize(
    ("name", "payload", "cause"),
    [
        ("mood", b"grumpy", "'happy'"),
        ("mood", b"\xff\xfe", "UTF-8"),
        ("mood", b'{"mood": ', "JSON"),
        ("mood", b'{"mood": "sad", "ttl": -1}', "ttl"),
        ("mood", b'{"mood": "sad", "ttl": NaN}', "ttl"),
        ("state", b'{"state": "idle", "source": "a/b"}', "source"),
        ("state", b'{"state": "idle", "label": "\\ud800"}', "label"),
        ("state", json.dumps({"state": "idle", "label": "x" * 32769}).encode(), "32 KiB"),
        ("state", b"x" * 300_000, "limit"),
        ("state", b'{"a":' * 17 + b"1" + b"}" * 17, "16 deep"),
        ("state", b'{"a":' + b"[" * 100_000, "16 deep"),
        ("dance", b"now", "no such command"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_command_names_its_cause(name, payload, cause):
    with pytest.raises(PayloadError, match=cause):
        parse_command(name, payload)


def test_json_may_be_nested_sixteen_deep():
    payload = b'{"state": "idle", "a":' + b"[" * 15 + b"1" + b"]" * 15 + b"}"
    assert parse_command("state", payload).state == "idle"


def test_a_label_becomes_one_short_line():
    label = SetState(state="working", label="two\nlines\x00 " + "가" * 99).label
    assert label.startswith("two lines 가") and label.endswith("…") and len(label) == 64


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@pytest.mark.parametrize("name", PERSONA_COMMANDS)
@given(data=st.data())
def test_any_payload_is_a_command_that_round_trips_or_a_refusal(name, data):
    fields = st.dictionaries(st.sampled_from(list(PERSONA_COMMANDS[name].model_fields)), JSON)
    payload = data.draw(st.binary() | fields.map(lambda each: json.dumps(each).encode()))
    try:
        command = parse_command(name, payload, PERSONA_COMMANDS)
    except PayloadError:
        return
    assert parse_command(name, command.encode().encode(), PERSONA_COMMANDS) == command


def test_the_rate_is_limited_for_each_kind_but_never_for_an_end():
    rate = RateLimit()
    for _ in range(50):
        rate.admit(SetState(state="working"), now=0)
    with pytest.raises(PayloadError, match="50"):
        rate.admit(SetState(state="working"), now=0)
    rate.admit(SetState(state="idle"), now=0)
    rate.admit(SetMood(mood="sad"), now=0)
    rate.admit(SetState(state="working"), now=0.021)


def test_a_question_that_a_small_device_cannot_show_whole_is_a_notice():
    def line(text, answerable=True):
        return Question(id="q1", kind="approval", text=text, answerable=answerable).line()

    assert line("rm old.log") == "q1 approval rm old.log"
    assert line("rm old.log", answerable=False) == "q1 notice rm old.log"
    assert line("ls\nrm -rf ~") == "q1 notice ls rm -rf ~"
    assert line("x" * 300).startswith("q1 notice ") and len(line("x" * 300)) == 200
