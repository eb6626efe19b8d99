"""When a request ends, and speech that resumes after it. `Room` stands in for the sound and the models."""

import pytest

from embody_mqtt.speech.open_words import ends_open
from tests.test_listening import Room


def begun(finished_chance=1.0, **options):
    room = Room(**options)
    room.finished_chance, room.is_joinable = finished_chance, True
    room.turns.toggle(room.now)
    return room


@pytest.mark.parametrize(
    ("language", "open_ones", "closed_ones"),
    [
        (
            "en-GB",
            ["Delete the.", "Can I get a?", "Set it to", "Tea,", "So...", "Play, um", "Milk AND"],
            ["Turn it on.", "What is it set to?", "Option A.", "", "Hmm", "Run plan-a"],
        ),
        ("de", ["Licht an und"], ["Mach das Licht aus"]),
        ("fr", ["Allume la"], ["Allume-la"]),
        ("es", ["Un café con"], ["Apaga la luz"]),
        ("ko", ["불 끄고 그리고"], ["불 꺼 줘"]),
        ("pl", ["Kawa,"], ["Co to"]),
    ],
)
def test_open_words(language, open_ones, closed_ones):
    assert [each for each in open_ones + closed_ones if ends_open(each, language)] == open_ones


@pytest.mark.parametrize("hurries", [True, False])
@pytest.mark.parametrize(
    ("text", "chance", "fixed", "silence"),
    [
        ("Lights on.", 1, None, 0.2),
        ("Lights on.", 0.4, None, 1.2),
        ("Lights on.", 0, None, 2.5),
        ("Turn on the", 1, None, 2.5),
        ("Lights on.", None, None, 0.5),
        ("Turn on the", None, None, 2.5),
        ("Lights on.", 1, 0.8, 0.8),
        ("Turn on the", 0, 0.8, 0.8),
    ],
)
def test_the_sound_and_the_words_set_the_silence_unless_the_user_has(text, chance, fixed, silence, hurries):
    room = begun(chance, closing_silence=fixed, hurries=hurries)
    room.say(text, then=silence - 0.08)
    assert not room.done
    room.quiet(0.16)
    assert room.done == [text] and len(room.jobs) == 1


def test_a_bare_wake_phrase_is_answered_soon_however_unfinished_it_sounds():
    room = Room()
    room.finished_chance = 0
    room.call()
    room.say("Hey Jarvis,", 0)
    assert room.done == ["<wake>", "<acknowledge>"] and room.chimes == 1


def test_resumed_speech_withdraws_the_early_half_and_the_whole_is_asked():
    room = begun()
    room.say("Delete my files.", then=1.4)
    assert room.turns.awaits_more and not room.turns.is_listening
    room.quiet(0.2, 1)
    assert room.done == ["Delete my files.", "<withdraw>"] and room.turns.is_recording
    room.say("Delete my files in the bin.", 0.8, then=1.8)
    assert room.done[2:] == ["<whole> Delete my files in the bin."]
    assert room.jobs[-1].samples.mean() == pytest.approx(2 / 3.52)
    assert room.chimes == 1 and not room.turns.awaits_more


@pytest.mark.parametrize("overhears", [True, False])
def test_speech_resumes_after_the_wake_phrase_with_no_second_wake(overhears):
    room = Room(overhears=overhears)
    room.finished_chance, room.is_joinable = 1, True
    if not overhears:
        room.call()
    room.say("Hey Jarvis, tea.", then=1)
    room.say("Hey Jarvis, tea with milk.", then=0.3)
    assert room.done == ["<wake>", "tea.", "<withdraw>", "<whole> tea with milk."]


def test_a_half_that_is_still_being_transcribed_is_never_sent():
    room = begun(closing_silence=0.3)
    room.say(None, then=1)
    room.say("Tea with milk.")
    assert room.done == ["Tea with milk."] and not room.jobs[0].is_wanted


@pytest.mark.parametrize("start", ["", "Um."])
def test_a_start_with_no_words_in_it_does_not_end_the_request(start):
    room = begun()
    room.say(start, 0.2, then=1)
    room.say("Can I get tea?")
    assert room.done == ["Can I get tea?"]


def test_a_cough_that_withdrew_a_request_does_not_lose_it():
    room = begun()
    room.say("Tea.", then=1)
    room.say("", 0.2)
    assert room.done == ["Tea.", "<withdraw>", "<whole> Tea."]


@pytest.mark.parametrize("why", ["late", "stop", "stop by id", "mute", "answer", "echo", "click"])
def test_what_does_not_join(why):
    room = begun()
    room.say("Tea.", then=1.6 if why == "late" else 0.6)
    room.is_joinable = why != "stop by id"
    if why == "stop":
        room.turns.stop()
    elif why == "mute":
        room.turns.drop_everything()
    elif why == "answer":
        room.turns.gate.note_said("den", "Right away.", room.now, is_own=True)
    room.say("Tea with milk.", 0.08 if why == "click" else 1, then=3, may_be_echo=why == "echo")
    assert room.done == ["Tea."] and not room.turns.awaits_more


@pytest.mark.parametrize("is_slow", [False, True])
@pytest.mark.parametrize(
    ("rest", "whole"), [("in the garage.", "Lights off, in the garage."), ("Open the door.", "Lights off.")]
)
def test_speech_joins_while_another_room_speaks_but_that_rooms_words_do_not(rest, whole, is_slow):
    room = begun(closing_silence=0.3)
    room.turns.gate.note_said("hall", "And then the wolf said: open the door.", room.now)
    room.say(None if is_slow else "Lights off.", then=0.6)
    assert room.turns.awaits_more
    room.say(f"Lights off, {rest}", 0.4, then=0)
    room.jobs[0].text = "Lights off."
    room.quiet(0.6)
    assert room.done == ["Lights off.", "<withdraw>", f"<whole> {whole}"]
    # A voice that carries this far would withdraw the request again and again.
    assert room.turns.awaits_more == (whole != "Lights off.")


@pytest.mark.parametrize("then", [0, 2.6])
def test_a_request_that_is_stopped_while_it_resumes_is_not_sent_again(then):
    room = begun()
    room.say("Tea.", then=1)
    room.say(None, then=then)
    room.turns.stop()
    room.jobs[-1].text = "Tea with milk."
    room.quiet(3)
    assert room.done == ["Tea.", "<withdraw>"] and not room.turns.is_listening


def test_a_hand_that_ends_the_recording_closes_the_microphone():
    room = begun()
    room.say("Turn on the", then=0.4)
    room.turns.toggle(room.now)
    room.quiet(0.2)
    assert room.done == ["Turn on the"] and not room.turns.awaits_more


def test_listening_after_a_reply_ends_at_its_time_limit():
    room = Room()
    room.turns.follow_up(room.now, 10)
    room.quiet(9.8)
    assert room.turns.is_recording and room.chimes == 1
    room.quiet(0.4)
    assert not room.turns.is_recording
