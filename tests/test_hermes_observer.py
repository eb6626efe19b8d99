"""What real Hermes 0.19 cannot show: odd hook calls, another platform, and a later release's hooks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embody_mqtt.protocol.vocabulary import Expression, Mood
from embody_mqtt_hermes import offer
from embody_mqtt_hermes.draft import Draft
from embody_mqtt_hermes.inbox import HOOKS, Inbox
from embody_mqtt_hermes.plugin import Plugin
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


@pytest.fixture
def plugin(mosquitto, tmp_path, monkeypatch):
    """The plugin in this process. Yields a spy, a function that fires a hook, and the body."""
    monkeypatch.setenv("EMBODY_MQTT_URL", mosquitto.url)
    inbox = Inbox()
    with Spy(mosquitto.port) as spy:
        body = Plugin(tmp_path, inbox)
        spy.wait("state", "idle")
        yield spy, lambda name, **details: inbox.hook(name)(turn_id="1", session_id="s", **details), body
        body.close()


@pytest.mark.parametrize("name", HOOKS)
def test_a_hook_never_raises_or_returns_a_value(name):
    inbox = Inbox()
    inbox.wake = lambda: 1 / 0
    assert inbox.hook(name)("positional", turn_id=object(), from_a_later_release=1) is None


def test_with_no_call_to_watch_silence_after_the_last_try_ends_the_turn(plugin):
    spy, hook, _ = plugin
    hook("pre_llm_call")
    hook("api_request_error", retryable=False)
    spy.wait("state", "error")
    assert spy.changes("state")[-2:] == ["thinking", "error"]


def test_a_turn_that_failed_before_the_plugin_had_loaded_is_told_at_exit(mosquitto, tmp_path, monkeypatch):
    monkeypatch.setenv("EMBODY_MQTT_URL", mosquitto.url)
    inbox = Inbox()
    inbox.hook("pre_llm_call")(turn_id="1")
    inbox.hook("on_session_end")(turn_id="1", completed=False)
    inbox.hook("pre_llm_call")(turn_id="2")
    inbox.hook("api_request_error")(turn_id="2", retryable=False)
    with Spy(mosquitto.port) as spy:
        Plugin(tmp_path, inbox).close()
        spy.wait("status", "offline")
        assert [event["event_type"] for event in spy.json("event")] == ["turn_failed"] * 2


def test_the_token_hook_streams_text_but_not_reasoning(plugin):
    spy, hook, _ = plugin
    hook("pre_llm_call", platform="cli")
    for kind, delta in (("reasoning", "hmm"), ("text", "Hello "), ("text", "the")):
        hook("on_stream_delta", kind=kind, delta=delta, iteration=1)
    hook("post_llm_call", assistant_response="Hello there.")
    hook("on_stream_delta", kind="text", delta="re.", iteration=1)
    final = spy.wait_json("reply", final=True)
    assert [piece["text"] for piece in spy.pieces(final["id"])] == ["Hello ", "the", "re."]


def test_a_telegram_conversation_moves_the_body_but_its_text_stays_out(plugin):
    spy, hook, body = plugin
    hook("pre_llm_call", platform="telegram", user_message="PRIVATE")
    hook("pre_tool_call", tool_name="clarify", tool_call_id="a", args={"question": "PRIVATE"})
    assert not spy.question()["answerable"]
    hook("post_tool_call", tool_call_id="a")
    hook("pre_approval_request", surface="gateway", tool_call_id="b", command="PRIVATE")
    wait_until(lambda: "approval in Telegram" in spy.latest("question"))
    assert "speak_platforms" in body.actions.tool("embody_say", {"text": "PRIVATE"}, "s")
    hook("on_stream_delta", delta="PRIVATE")
    hook("post_llm_call", assistant_response="PRIVATE")
    hook("on_session_end", completed=True)
    spy.wait_json("event", event_type="turn_finished")
    spy.wait("question", "none")
    assert "PRIVATE" not in str(spy.messages)


def test_a_turn_that_names_no_platform_keeps_its_words(plugin):
    spy, hook, _ = plugin
    hook("pre_llm_call", platform="")
    hook("post_llm_call", assistant_response="PRIVATE")
    hook("on_session_end", completed=True)
    spy.wait_json("event", event_type="turn_finished")
    assert not spy.all("reply")


def test_the_tools_offer_the_whole_vocabulary():
    assert (offer.MOODS.split(), offer.EXPRESSIONS.split()) == (list(Mood), list(Expression))


WORDS = st.lists(st.sampled_from(["One", "two,", "3.5", "안녕", "\n- item"]), min_size=1, max_size=12).map(
    " ".join
)


@given(WORDS.map(str.strip), st.lists(st.integers(0, 60)).map(sorted), st.booleans())
def test_edits_become_new_text_only(final, cuts, has_preamble):
    draft = Draft()
    # The last edit of a message comes twice.
    given_text = "".join(
        draft.show("before", "Let me look.", is_complete=True) for _ in range(2 * has_preamble)
    )
    for cut in cuts:
        given_text += draft.show("last", "\n\n" + final[:cut] + " ▉")
    given_text += draft.conclude(final)
    assert given_text == "Let me look.\n\n" * has_preamble + final


def test_only_a_tag_with_a_path_is_left_out():
    assert Draft().conclude("SOCIAL MEDIA: be brief. MEDIA:~/a.png") == "SOCIAL MEDIA: be brief."
