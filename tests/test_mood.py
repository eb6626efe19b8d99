"""The mood of a reply. The lines here are model-labelled, and the rules were tuned on them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from embody_mqtt import infer_mood
from embody_mqtt.protocol.vocabulary import Mood

REPLIES = {
    Mood.NEUTRAL: """
        The capital of Australia is Canberra.
        Water boils at 100 °C at sea level.
        The Great Depression began in 1929 and lasted about a decade.
        It's 7:42 pm.
        Tomorrow will be cold and cloudy, with a good chance of rain.
        The front door is locked and the alarm is armed.
        I turned off the kitchen lights.
        The lights are not on.
        Timer set for 10 minutes.
        Okay, I'll remind you at noon.
        Now playing Happy Together by The Turtles.
        I added "I love you, Mum" to the card.
        The log is in /var/log/failed/error.log.
        See https://example.com/sorry?error=1 for the format.
        The function returns `Error: failed` for an empty list.
        The build finished with no errors.
        There were no warnings or errors.
        I didn't find any problems in the config.
        42 passed, 0 failed.
        Errors: 0, failures: 0
        Nothing failed overnight.
        I killed the process.
        I removed the dead code and the garbage files.
        If the upload fails, the script retries three times.
        I added error handling to the parser.
        Your meeting is at 3. Anything else?
        The file has 120 lines. Let me know if you'd like more detail!
        The thermostat is at 21. Would you like me to change it?
        You have two events today. Hope that helps!
        거실 온도는 23도입니다.
        오류 없이 종료되었습니다.
        에러가 발생하지 않았습니다.
        실패 0건입니다.
        조명을 껐습니다. 더 필요한 것이 있으신가요?
        Das Licht ist aus.
        Sunny, 24 °C ☀️
    """,
    Mood.CONCERNED: """
        The deploy failed.
        The deploy failed. Anything else I can help with?
        The disk is full.
        Warning: /dev/sda1 is at 98%.
        I couldn't reach the server.
        I couldn’t connect to the broker.
        I wasn't able to open the file.
        40 passed, 2 failed.
        No luck, the build failed again.
        Lint found no errors, but the tests are failing.
        The backup did not complete.
        The tests didn't pass.
        The request timed out.
        The database is down.
        The bug is still not fixed.
        I fixed the typo, but the build still fails.
        I ran it. It crashed, so let me know what to try.
        Thanks for waiting. The migration failed.
        Smoke detected in the kitchen!
        The sensor's battery is low.
        Be careful, this will erase the whole drive.
        I'm worried about that noise.
        ⚠️ The garage is open
        배포에 실패했습니다.
        서버에 연결할 수 없습니다.
        디스크가 가득 찼어요.
        오류가 발생해서 저장하지 않았습니다.
    """,
    Mood.SAD: """
        Sorry, I deleted the wrong file.
        I apologize for the confusion.
        My mistake, the meeting is on Tuesday.
        I'm sorry, I couldn't find it.
        I'm so sorry for your loss.
        Unfortunately the concert is sold out.
        It's gone 😢
        죄송합니다. 제가 실수했어요.
        너무 슬퍼요 ㅠㅠ
    """,
    Mood.HAPPY: """
        All done! The tests pass.
        Done! Anything else?
        Great news, the deploy succeeded.
        Fixed the error, and everything works now!
        The first try failed, but it works now.
        You're welcome!
        Glad I could help.
        Good morning!
        No problem!
        Lights are on 😊
        감사합니다!
        문제없이 성공했어요!
    """,
    Mood.EXCITED: """
        I can't wait to see it!
        This is so exciting!
        We shipped it 🎉
        정말 기대돼요!
    """,
    Mood.LOVING: """
        I love you too.
        Take care of yourself, I'm here for you.
        Sweet dreams ❤️
        사랑해요
    """,
    Mood.PLAYFUL: """
        Haha, good one.
        Just kidding!
        Nice try 😜
        ㅋㅋㅋ 농담이에요
    """,
    Mood.CURIOUS: """
        Which room do you mean?
        Hmm, I wonder why it does that.
        Interesting, tell me more.
        어떤 파일인지 궁금해요.
    """,
    Mood.SURPRISED: """
        Wow, I didn't expect that.
        Whoa, that was fast.
        It was there all along 😮
        깜짝 놀랐어요!
    """,
}


@pytest.mark.parametrize("mood", Mood)
def test_agent_replies(mood):
    lines = [line.strip() for line in REPLIES[mood].strip().splitlines()]
    assert {line: found for line in lines if (found := infer_mood(line)) is not mood} == {}


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Here is the log:\n```\nERROR: deploy failed 😢\n```\nIt has one line.",
        "Here is the log:\r\n~~~\r\nERROR: deploy failed\r\n~~~",
        "Cut short:\n```python\nraise Failure('sorry')",
        "The output:\n```\n" + "the deploy failed\n" * 2000 + "```",
        "Your films:\n- Love actually\n- Funny games\n1. Scary movie",
        "The message reads:\n> Sorry, the deploy failed",
    ],
    ids=["empty", "fence", "tildes", "unclosed", "long", "list", "quote"],
)
def test_quoted_material_is_neutral(reply):
    assert infer_mood(reply) is Mood.NEUTRAL


def test_a_failure_in_a_list_is_still_bad_news():
    assert infer_mood("Results:\n- Build: passed\n- Deploy: **failed**") is Mood.CONCERNED


def test_a_long_reply_is_read_at_both_ends():
    facts = "The table has twelve rows. " * 600
    assert infer_mood(facts) is Mood.NEUTRAL
    assert infer_mood("The deploy failed. " + facts) is Mood.CONCERNED
    assert infer_mood(facts + "The deploy failed.") is Mood.CONCERNED


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.characters() | st.sampled_from(["\ud800", "`", "```", "\n", " no ", " failed", "오류", "?"]))
)
def test_any_text_has_a_mood(pieces):
    assert isinstance(infer_mood("".join(pieces)), Mood)
