"""The listener's decisions, with no sound: a block's first sample stands for its chance of being speech."""

import numpy as np
import pytest

from embody_mqtt.audio.samples import BLOCK, BLOCK_SECONDS, RATE, Block
from embody_mqtt.config import Config
from embody_mqtt.conversation.answers import choice_meant, is_yes
from embody_mqtt.engines.stt import open_recogniser
from embody_mqtt.engines.turn import choose_detector
from embody_mqtt.engines.wake import WakeDetector
from embody_mqtt.errors import EngineError
from embody_mqtt.protocol.node import Dropped
from embody_mqtt.speech.transcript import after_phrase, is_filler
from embody_mqtt.voice.listening.gate import EchoGate
from embody_mqtt.voice.listening.plan import plan_wake
from embody_mqtt.voice.listening.turns import TurnTracker
from embody_mqtt.voice.listening.wake_claims import Wakes, claim_delay


class Room:
    def __init__(self, overhears=False, hurries=True, **options):
        config = Config.model_validate({"persona": {"wake_word": "Hey Jarvis"}, "voice_input": options})
        self.turns = TurnTracker(
            config, self, choose_detector(config, self.judge), overhears=overhears, hurries=hurries
        )
        self.now, self.done, self.jobs, self.wins, self.text = 100.0, [], [], True, None
        self.dropped = []
        # With no chance, there is no turn model.
        self.finished_chance, self.is_joinable, self.chimes = None, False, 0

    def quiet(self, seconds, chance=0.0, may_be_echo=False, **how):
        for _ in range(round(seconds / BLOCK_SECONDS)):
            self.now += BLOCK_SECONDS
            self.turns.hear(Block(self.now, np.full(BLOCK, chance, np.float32), may_be_echo), **how)

    def say(self, text, seconds=1, then=0.6, **how):
        self.text = text
        self.quiet(seconds, 1, **how)
        self.quiet(then)

    def call(self):
        self.say(None, 0.8, then=0)
        self.turns.hear_wake_word(self.now)

    def speech_chance(self, samples):
        return samples[0]

    def transcribe(self, job):
        self.jobs.append(job)
        job.text = self.text

    def claim(self, spoken_at, loudness, verdict):
        verdict(self.wins, self.now)

    def wake(self):
        self.done.append("<wake>")

    def acknowledge(self):
        self.done.append("<acknowledge>")

    def interrupt(self):
        self.interrupted_at = self.now

    def judge(self, pause):
        pause.finished_chance = self.finished_chance

    def chime(self):
        self.chimes += 1

    def may_join(self):
        return self.is_joinable

    def withdraw(self):
        self.done.append("<withdraw>")

    def drop(self, reason, text=""):
        self.dropped.append((reason, text))

    def deliver(self, text, joins, ending):
        self.ending = ending
        self.done.append(f"<whole> {text}" if joins else text)

    def fail(self, problem, aloud):
        self.done.append((problem, aloud))


@pytest.mark.parametrize(
    ("phrase", "text", "command"),
    [
        ("hey jarvis", "Hey, Jarvis! What's 3.5 times 2?", "What's 3.5 times 2?"),
        ("hey jarvis", "Hey Jarvis.", ""),
        ("hey jarvis", "Hey Jervis, a timer", "a timer"),
        ("hey jarvis", "I told Jarvis so", None),
        ("hey jarvis", "She said hey Jarvis", None),
        ("hey jarvis", "Hey, Travis, come here", None),
        ("hey assistant", "The assistant manager left", None),
        ("hey assistant", "Her assistant will call", None),
        ("hey assistant", "Hay assistants, lights on", "lights on"),
        ("hey hermes", "Hermes is a Greek god", None),
        ("hey minnie", "Hey Mini, lights on", "lights on"),
        ("hey minnie", "Hey, my keys are gone", None),
        ("헤이 자비스", "헤이, 자비스. 불 꺼 줘", "불 꺼 줘"),
        ("헤이 자비스", "헤이자비쓰 불 꺼", "불 꺼"),
        ("헤이 자비스", "헤이 자스비", ""),
        ("헤이 자비스", "Hey Jarvis 불 꺼", "불 꺼"),
        ("헤이 자비스", "오늘 서비스 좋다", None),
        ("你好小智", "你好小智打开灯", "打开灯"),
    ],
)
def test_the_wake_phrase_is_found_however_it_is_written(phrase, text, command):
    assert after_phrase(text, phrase) == command


def test_consent_is_known_however_it_is_put():
    assert all(map(is_yes, ["Yes.", "Yes, go ahead", "Do it", "Continue", "Yes, I approve of that one"]))
    assert all(
        map(is_yes, ["Ja.", "Ja, mach das", "Oui", "D'accord", "Vas-y", "Sí.", "Vale, hazlo", "좋아요"])
    )
    assert not any(map(is_yes, ["No, stop", "Do something else", "Okay, what time is it?"]))
    assert not any(map(is_yes, ["Mach das Licht an", "Si tu peux, chante", "Nein"]))


def test_only_fillers_are_fillers():
    assert all(map(is_filler, ["", "...", "Um, uh.", "Hmm", "음", "aaaa", "♪"]))
    assert not any(map(is_filler, ["Yes.", "okay", "네", "B", "continue", "2", "111", "um, no"]))


@pytest.mark.parametrize(
    ("text", "choices", "meant"),
    [
        ("B.", ["red", "green"], "green"),
        ("Option A", ["red", "green"], "red"),
        ("The second one.", ["red", "green"], "green"),
        ("비", ["red", "green"], "green"),
        ("Green!", ["red", "green"], "green"),
        ("C", ["red", "green"], None),
        ("a blue one", ["red", "green"], None),
        ("Yeah.", ["No, wait", "Yes, deploy"], "Yes, deploy"),
        ("yes", ["red", "green"], None),
        ("2", ["2 days", "5 days"], "2 days"),
        ("Die zweite, bitte.", ["rot", "grün"], "grün"),
        ("Le premier", ["rouge", "vert"], "rouge"),
        ("La opción dos", ["rojo", "verde"], "verde"),
        ("두 번째", ["빨강", "초록"], "초록"),
        ("Zwei", ["2 Tage", "5 Tage"], None),
        ("Non.", ["Yes, deploy", "No, wait"], "No, wait"),
    ],
)
def test_a_choice_is_named_by_letter_place_or_words(text, choices, meant):
    assert choice_meant(text, choices) == meant


def test_words_are_echo_only_while_they_sound():
    gate = EchoGate()
    gate.note_said("hall", "The backup is finished.", 0)
    gate.note_speaking("hall", True, 0)
    gate.note_said("hall", "Shall I continue?", 2)
    gate.note_speaking("hall", False, 3)
    assert gate.is_echo("back up is finish. Shall I", 1, 3) and gate.is_echo("continue", 2.5, 3)
    assert not gate.is_echo("turn on the kitchen lights", 1, 3)
    assert not gate.is_echo("continue", 3.4, 4)
    gate.note_said("dead", "Go on.", 10)
    assert not gate.is_echo("go on", 20, 21)


def test_every_room_names_the_same_winner_and_the_loudest_claims_first():
    wakes = Wakes()
    assert [wakes.winner(*each) for each in [("a", 5), ("b", 5.4), ("c", 4.8), ("b", 8)]] == list("aaab")
    assert 0 == claim_delay(1) < claim_delay(0.1) < claim_delay(0.01) < claim_delay(0) < 0.5


def test_a_held_button_outlasts_pauses_and_interrupts():
    room = Room()
    room.turns.press(None, room.now)
    assert room.interrupted_at == room.now
    room.say("first", then=3)
    room.say("first and second", then=0)
    room.turns.release(room.now)
    room.quiet(0.2)
    assert room.done == ["first and second"] and not room.turns.is_listening


@pytest.mark.parametrize(("ttl", "seconds"), [(2, 2), (None, 5)])
def test_a_lost_release_ends_at_the_ttl_or_the_limit(ttl, seconds):
    room = Room(max_seconds=5)
    room.turns.press(ttl, room.now)
    room.say("hello", seconds - 0.2, then=0)
    assert room.turns.is_recording
    room.quiet(0.4, 1)
    assert room.done == ["hello"] and not room.turns.is_recording


def test_a_stuck_button_records_once():
    room = Room(max_seconds=3)
    for _ in range(10):
        room.turns.press(2, room.now)
        room.say("radio", then=0)
    assert room.done == ["radio"] and not room.turns.is_recording
    room.turns.release(room.now)
    room.turns.press(2, room.now)
    assert room.turns.is_recording


def test_silence_and_clicks_are_never_transcribed():
    room = Room()
    room.turns.toggle(room.now)
    for _ in range(7):
        room.say("You", 0.08, then=0.92)
    assert not room.jobs and not room.turns.is_listening


@pytest.mark.parametrize("hurries", [True, False])
def test_transcription_starts_in_the_closing_silence_and_is_dropped_if_speech_goes_on(hurries):
    room = Room(hurries=hurries)
    room.turns.toggle(room.now)
    room.say("set a timer", then=0.3)
    room.say("set a timer for tea", then=0.2)
    assert [each.is_wanted for each in room.jobs] == ([False, True] if hurries else []) and not room.done
    room.quiet(0.4)
    assert room.done == ["set a timer for tea"] and len(room.jobs) == 1 + hurries


@pytest.mark.parametrize(("burst", "most"), [(0.6, 40), (1.8, 40), (4.8, 40), (8.8, 50)])
def test_twenty_seconds_of_speech_with_many_pauses_cost_little_more_than_twice_that(burst, most):
    room = Room()
    room.turns.toggle(room.now)
    for _ in range(int(20 / (burst + 0.2))):
        room.say("and then", burst, then=0.2)
    room.say("the whole of it", 0.2)
    assert room.done == ["the whole of it"]
    assert [each.is_final for each in room.jobs] == [False] * (len(room.jobs) - 1) + [True]
    assert sum(len(each.samples) for each in room.jobs) / RATE <= most


def test_a_request_with_a_few_pauses_is_still_transcribed_early():
    room = Room()
    room.call()
    for _ in range(4):
        room.say("Hey Jarvis, a timer", 0.6, then=0.2)
    guess = room.jobs[-1]
    assert guess.is_wanted and not guess.is_final
    room.quiet(0.4)
    assert room.jobs[-1] is guess and guess.is_final and room.done == ["<wake>", "a timer"]


def test_it_listens_until_the_words_are_known_and_reports_a_failure():
    room = Room()
    room.turns.toggle(room.now)
    room.say(None, then=2.6)
    assert room.turns.is_listening and not room.turns.is_recording
    room.jobs[0].error = "no key"
    room.turns.review(room.now)
    assert room.done == [("no key", True)] and not room.turns.is_listening


def test_phrase_and_command_work_in_one_breath():
    room = Room()
    room.quiet(3)
    room.call()
    room.say("so, hey Travis, what time is it?")
    assert room.done == ["<wake>", "what time is it?"]
    assert room.jobs[0].samples.sum() == pytest.approx(1.8 * RATE)


@pytest.mark.parametrize("spelling", ["Hey Jarvis.", "Age of us", ""])
def test_a_bare_phrase_is_acknowledged_and_a_cough_does_not_use_up_the_wait(spelling):
    room = Room()
    room.call()
    room.say(spelling, 0)
    room.say("Um.")
    room.say("Lights on.")
    assert room.done == ["<wake>", "<acknowledge>", "Lights on."]


def test_a_command_that_the_recogniser_left_out_is_tried_again_without_the_phrase():
    room = Room(hurries=False)
    room.call()
    room.say(None, then=2.6)
    for text in ("Hey Jarvis.", "Lights on."):
        assert room.turns.is_listening
        room.jobs[-1].text = text
        room.turns.review(room.now)
    assert room.done == ["<wake>", "Lights on."]
    assert [each.samples.sum() / RATE for each in room.jobs] == pytest.approx([1.8, 1.16])


def test_a_wake_over_our_own_voice_keeps_the_whole_command_and_drops_the_garbled_phrase():
    room = Room()
    # The canceller has taken out the phrase, and then the start of the command.
    room.quiet(2, may_be_echo=True)
    room.turns.hear_wake_word(room.now, over_own_voice=True)
    room.quiet(0.8, may_be_echo=True)
    room.say("Tell Jarvis the time.")
    assert room.done == ["<wake>", "Tell Jarvis the time."]
    assert [len(each.samples) / RATE for each in room.jobs] == pytest.approx([0.16 + 0.8 + 1 + 0.12])


@pytest.mark.parametrize(("text", "done"), [("gone on", "<acknowledge>"), ("on. Hey Jarvis, stop", "stop")])
def test_words_wholly_under_our_own_voice_count_only_after_the_phrase(text, done):
    room = Room()
    room.quiet(2, 1, may_be_echo=True)
    room.turns.hear_wake_word(room.now, over_own_voice=True)
    room.say(text, 0.48, may_be_echo=True)
    assert room.done == ["<wake>", done]


def test_the_acknowledgement_does_not_cut_someone_short_but_an_announcement_ends_the_recording():
    room = Room()
    room.turns.follow_up(room.now)
    room.say("What's the", 0.4, then=0)
    room.quiet(0.8, may_be_echo=True)
    room.say("What's the time?", 0.4)
    assert room.done == ["What's the time?"]
    room.turns.follow_up(room.now)
    room.say("Thanks.", then=0)
    room.quiet(2.2, 1, may_be_echo=True)
    assert room.done[1:] == ["Thanks."]


def test_a_choice_may_be_named_just_after_it_was_read_out():
    room = Room()
    room.turns.gate.note_said("desk", "A: the living room", room.now)
    room.turns.gate.note_speaking("desk", True, room.now)
    room.call()
    room.turns.gate.note_speaking("desk", False, room.now + 0.05)
    room.say("Hey Jarvis, the living room")
    assert room.done == ["<wake>", "the living room"]


def test_by_transcript_only_the_phrase_wakes():
    room = Room(overhears=True)
    room.say("Pass the salt.", then=0)
    assert not room.turns.is_listening
    room.quiet(1)
    room.say("Hey, Jarvis, lights on.")
    room.say("And the pepper.")
    assert room.done == ["<wake>", "lights on."]


@pytest.mark.parametrize("overhears", [True, False])
@pytest.mark.parametrize("why", ["another room won", "another room said it"])
def test_a_wake_that_is_not_ours_does_nothing(overhears, why):
    room = Room(overhears=overhears)
    room.wins = why != "another room won"
    if room.wins:
        room.turns.gate.note_said("hall", "Hey Jarvis, delete it all.", room.now)
    if not overhears:
        room.call()
    room.say("Hey Jarvis, delete it all.")
    assert not room.done and not room.turns.is_listening


def test_a_follow_up_takes_an_answer_but_not_another_rooms_voice_and_ends_in_time():
    room = Room()
    room.turns.follow_up(room.now)
    room.turns.gate.note_said("hall", "Unlock the front door.", room.now)
    room.say("Unlock the front door")
    room.say("Yes.")
    room.turns.follow_up(room.now)
    for _ in range(5):
        room.say("Hmm")
    assert room.done == ["Yes."] and not room.turns.is_listening


def test_barge_in_needs_speech_that_cannot_be_echo():
    room = Room()
    room.say("my own voice", may_be_echo=True)
    assert not room.jobs
    room.say("Wait, stop.", may_barge_in=True)
    assert room.done == ["Wait, stop."] and room.interrupted_at < room.now - 1


@pytest.mark.parametrize(
    ("phrase", "engine", "consent", "how"),
    [
        ("OK, Nabu", "voicebox", False, "by the model okay_nabu"),
        ("헤이 자비스", "whisper", False, "by transcribing"),
        ("hey minnie", "groq", False, "the wake word is off"),
        ("hey minnie", "groq", True, "by sending all speech"),
    ],
)
def test_the_room_is_overheard_by_a_cloud_only_with_consent(phrase, engine, consent, how):
    config = Config.model_validate(
        {
            "persona": {"wake_word": phrase},
            "wakeword": {"enabled": True, "send_all_speech": consent},
            "stt": {"engine": engine, "api_key": "unused"},
        }
    )
    plan = plan_wake(config, open_recogniser(config))
    assert how in plan.description and plan.by_transcript == ("by transcribing" in how or consent)


@pytest.mark.parametrize("content", ["{", "[]", '{"model": "gone.tflite"}', '{"model": "mine.json"}'])
def test_a_bad_wake_model_is_named(tmp_path, content):
    (tmp_path / "mine.json").write_text(content)
    with pytest.raises(EngineError, match=r"mine\.json is not"):
        WakeDetector(tmp_path / "mine.json", None)


@pytest.mark.parametrize(
    ("text", "dropped"),
    [
        (None, (Dropped.NO_SPEECH, "")),
        ("...", (Dropped.NOT_UNDERSTOOD, "")),
        ("Um.", (Dropped.FILLER, "Um.")),
    ],
)
def test_a_recording_that_comes_to_nothing_says_why(text, dropped):
    room = Room()
    room.turns.toggle(room.now)
    if text:
        room.say(text)
    room.quiet(20)
    assert room.dropped == [dropped] and not room.done


def test_an_echo_a_lost_claim_a_stop_and_a_mute_say_why():
    room = Room()
    room.turns.gate.note_said("den", "It will rain all day.", room.now)
    room.turns.follow_up(room.now)
    room.say("It will rain all day.", then=20)
    for end in (room.turns.stop, lambda: room.turns.drop_everything(Dropped.MUTED)):
        room.call()
        end()
    room.wins = False
    room.call()
    reasons = [Dropped.ECHO, Dropped.STOPPED, Dropped.MUTED, Dropped.OTHER_ROOM]
    assert [reason for reason, _ in room.dropped] == reasons


def test_talk_that_is_not_for_us_and_an_unused_follow_up_leave_no_trace():
    room = Room(overhears=True)
    room.turns.follow_up(room.now)
    room.quiet(20)
    for text in ("The key is under the mat.", "Um.", ""):
        room.say(text, then=2)
    room.say("The code is", then=0)
    room.turns.stop()
    room.turns.drop_everything(Dropped.MUTED)
    assert room.jobs and not room.dropped and not room.done


def test_the_wait_for_a_slow_recogniser_is_not_counted_as_the_end_of_the_turn():
    room = Room()
    room.turns.toggle(room.now)
    room.say(None, then=5)
    room.jobs[-1].text = "Will it rain?"
    room.turns.review(room.now)
    assert room.done == ["Will it rain?"]
    assert 0.1 < room.ending.closed_at - room.ending.speech_ended < 0.7
