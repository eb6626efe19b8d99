"""The conversation in real Chromium with touch, through a real relay, Mosquitto and the agent's real queue.

The test writes the agent's answers, and a shorter window stands in for the on-screen keyboard.
"""

import itertools
import json
import signal
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from embody_mqtt.protocol.messages import AGENT_GONE, Question
from tests.peers.brokers import Broker
from tests.peers.browser import chromium, face_in
from tests.peers.embody import Serving
from tests.peers.face_house import APPROVAL, MARKUP, TOKEN, until
from tests.peers.members import agent
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("face_conversation")]

NAME = "Wilhelmina Montgomery-Wolfeschlegelsteinhausen of Mount Wombat W"
PHONE, TABLET, KEYBOARD_UP = (390, 720), (800, 480), (390, 400)
OUTBOX = Path(__file__).parent / "data" / "formats" / "face-outbox-1.json"
TOP = "document.getElementById('transcript').scrollTop"
AXES = (("x", "width"), ("y", "height"))
IS_CUT = "each => each.scrollHeight > each.clientHeight + 4 || each.scrollWidth > each.clientWidth + 1"


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    config = folder / "config.yaml"
    config.write_text(json.dumps({"face": {"token": TOKEN}, "persona": {"name": NAME}}))
    env = {"XDG_STATE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    with ExitStack() as stack:
        enter = stack.enter_context
        broker = enter(Broker.mosquitto(folder))

        def serve(port=None):
            return enter(Serving("run", "--config", config, url=broker.url, env=env, port=port))

        yield SimpleNamespace(
            broker=broker,
            run=serve(),
            serve=serve,
            browser=enter(chromium()),
            brain=enter(agent(broker)),
            history=folder / "embody" / "assistant.history",
        )


@pytest.fixture
def home(house):
    brain = house.brain
    with ExitStack() as stack:

        def face(query="", **options):
            link = f"{house.run.address}/?token={TOKEN}&{query}"
            options = {"reduced_motion": "reduce", "has_touch": True, **options}
            opened = stack.enter_context(face_in(house.browser, link, *PHONE, **options))
            opened.wait(state="idle")
            opened.box = opened.page.get_by_label("Ask", exact=True)
            opened.last = opened.page.locator(".turn").last
            return opened

        def taken(text):
            """The agent's reply to the next ask, which must be this one."""
            asked, reply = brain.started.get(timeout=30)
            assert asked == text
            return lambda verb, *words: brain.call(lambda: getattr(reply, verb)(*words))

        httpx.post(f"{house.run.address}/control/history?token={TOKEN}", json={"action": "clear"})
        yield SimpleNamespace(face=face, taken=taken, spy=stack.enter_context(Spy(house.broker.port)))
        assert brain.started.empty(), "an ask ran twice"


def ask(face, text):
    face.box.fill(text)
    face.button("Send").tap()


def resize(face, size):
    face.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))


def test_answers_stream_as_safe_markdown_and_outlast_a_reload_and_a_hidden_tab(home):
    face = home.face()
    page, answer = face.page, face.last.locator(".answer")
    face.button("Conversation").tap()
    expect(page.get_by_text("Nothing has been said yet.")).to_be_visible()
    face.box.press_sequentially("a b")
    face.box.press("Enter")
    reply = home.taken("a b")
    reply("write", "See **this**. ")
    expect(answer.locator("strong")).to_have_text("this")
    face.box.fill("half a thought")
    page.reload()
    expect(answer).to_have_text("See this.")
    expect(face.box).to_have_value("half a thought")
    face.set_hidden(True)
    reply("finish", MARKUP)
    home.spy.wait_json("reply", final=True)
    face.set_hidden(False)
    expect(answer).to_have_text(f"See this. {MARKUP}")

    home.spy.send("cmd/ask", {"id": "elsewhere", "text": MARKUP, "node": "kitchen"})
    home.taken(MARKUP)("fail", "the model is down")
    expect(face.last.locator(".asked")).to_have_text(MARKUP)
    expect(face.last.locator(".outcome")).to_have_text("the model is down")
    assert page.locator("#turns :is(img, b)").count() == 0
    face.button("Edit").tap()
    expect(face.box).to_have_value(f"half a thought\n{MARKUP}")

    ask(face, "x" * 33_000)
    expect(page.locator("#toast")).to_contain_text("32 KiB")
    assert len(face.box.input_value()) == 33_000
    ask(face, "later")
    face.button("Close the conversation").tap()
    home.taken("later")("finish", "Done.")
    expect(page.locator("#open-conversation[data-unread]")).to_be_visible()
    expect(page.locator("#announcer")).to_contain_text("Done.")

    face.button("Conversation").tap()
    face.button("Clear the history").tap()
    face.button("Cancel").tap()
    expect(page.locator(".turn")).to_have_count(3)
    face.button("Clear the history").tap()
    face.button("Clear").tap()
    expect(page.locator(".turn")).to_have_count(0)


def test_unsent_text_is_kept_and_sending_it_again_runs_it_once(home):
    sample = f"localStorage['embody:/:outbox'] ??= {json.dumps(OUTBOX.read_text())}"
    face = home.face(script=sample)
    page = face.page
    face.button("Conversation").tap()
    expect(face.last).to_contain_text("Is the oven off?")
    face.button("Discard").tap()

    page.route("**/control/ask*", lambda route: route.abort())
    ask(face, "never arrived")
    expect(face.last).to_contain_text("The relay did not answer.")
    page.unroute_all()
    page.reload()
    face.button("Send again").tap()
    home.taken("never arrived")("finish", "Now it has.")
    expect(face.last.locator(".answer")).to_have_text("Now it has.")

    # This one arrives, but the page hears nothing of it.
    page.route("**/events*", lambda route: route.abort())
    page.route("**/control/ask*", lambda route: (route.fetch(), route.abort()), times=1)
    page.reload()
    expect(page.get_by_text("What you type is kept.")).to_be_visible()
    ask(face, "open the door")
    expect(face.button("Send again")).to_be_visible()
    home.taken("open the door")("finish", "It is open.")
    with page.expect_response("**/control/ask*") as again:
        face.button("Send again").tap()
    assert again.value.ok
    page.unroute_all()
    expect(face.last.locator(".answer")).to_have_text("It is open.")
    expect(page.locator(".turn")).to_have_count(2)
    assert json.loads(page.evaluate("localStorage['embody:/:outbox']"))["asks"] == []


def test_a_turn_that_may_have_run_is_not_offered_again(home):
    face = home.face()
    face.button("Conversation").tap()
    ask(face, "feed the cat")
    home.spy.wait_json("cmd/ask", text="feed the cat", keep=True)
    home.taken("feed the cat")("fail", AGENT_GONE)
    expect(face.last.locator(".outcome")).to_contain_text("may have been done")
    expect(face.button("Edit")).to_have_count(0)


def test_a_table_fits_a_phone_and_keeps_its_alignment(home):
    table = "|Ingredient|Amount|Shop|Aisle|Note|\n|-|-:|:-:|-|-|\n|Flour|125 g|Supermarket|Baking|Plain|"
    face = home.face()
    face.button("Conversation").tap()
    ask(face, "a table")
    reply = home.taken("a table")
    home.spy.send("cmd/show", {"title": "Shopping", "format": "markdown", "content": table})
    reply("finish", table)
    for place in (face.page.locator("#stage"), face.last):
        expect(place.get_by_role("cell", name="125 g")).to_have_css("text-align", "right")
        expect(place.get_by_role("cell", name="Plain")).to_be_in_viewport(ratio=0.99)
    face.button("Close the stage").tap()
    home.spy.wait_json("cmd/show", hide=True)


def test_an_answer_is_whole_after_the_relay_is_killed_in_the_middle_of_it(home, house):
    face = home.face()
    face.button("Conversation").tap()
    ask(face, "count")
    reply = home.taken("count")
    reply("write", "One. ")
    expect(face.last.locator(".answer")).to_have_text("One.")
    wait_until(lambda: house.history.exists() and "One." in house.history.read_text(), 30)
    house.run.stop(signal.SIGKILL)
    face.wait(state="lost")
    reply("write", "Two. ")
    home.spy.wait_json("reply", text="Two. ")
    house.run = house.serve(house.run.port)
    expect(face.page.locator("#conversation")).not_to_have_attribute("data-lost", "")
    reply("finish", "Three.")
    expect(face.last.locator(".answer")).to_have_text("One. Two. Three.")
    expect(face.page.locator(".turn")).to_have_count(1)


def test_new_text_does_not_move_a_reader_who_scrolled_back(home):
    face = home.face()
    page = face.page
    face.button("Conversation").tap()
    ask(face, "a story")
    reply = home.taken("a story")
    reply("write", "".join(f"Line {number}.\n\n" for number in range(60)))
    expect(page.get_by_text("Line 59.")).to_be_in_viewport()

    tools, end = page.context.new_cdp_session(page), page.evaluate(TOP)
    for kind, y in [("touchStart", 300), *(("touchMove", y) for y in range(330, 600, 30))]:
        tools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 150, "y": y}]})
    until(face, f"{TOP} < {end - 240}")
    # Cancelled, so that the list does not coast on.
    tools.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    expect(face.button("Latest")).to_be_visible()
    place = page.evaluate(TOP)
    reply("finish", "More.\n\n" * 20 + "The end.")
    ending = page.locator("#turns").get_by_text("The end.")
    expect(ending).to_be_attached()
    assert page.evaluate(f"new Promise(done => requestAnimationFrame(() => done({TOP})))") == place
    face.button("Latest").tap()
    expect(ending).to_be_in_viewport()
    resize(face, KEYBOARD_UP)
    expect(ending).to_be_in_viewport()


def test_the_character_the_cards_and_a_long_name_fit_beside_it(home, house):
    face = home.face()
    page = face.page
    assert len(NAME) == 64
    for size in (TABLET, PHONE):
        resize(face, size)
        expect(page.locator("#wordmark")).to_have_text(NAME)
        assert not page.locator("#wordmark").evaluate(IS_CUT)
        for opener, heading in [("Controls", "#panel-name"), ("Conversation", "#conversation-name")]:
            face.button(opener).tap()
            expect(page.locator(heading)).to_be_in_viewport(ratio=1)
            assert not page.locator(heading).evaluate(IS_CUT)
            page.keyboard.press("Escape")

    def are_apart(*names):
        boxes = [page.locator(name).bounding_box() for name in names]
        return all(box["height"] > 60 for box in boxes) and all(
            any(a[at] + a[span] <= b[at] + 1 or b[at] + b[span] <= a[at] + 1 for at, span in AXES)
            for a, b in itertools.combinations(boxes, 2)
        )

    def fits(card, wanted):
        for size in (TABLET, KEYBOARD_UP, PHONE):
            resize(face, size)
            expect(wanted).to_be_in_viewport(ratio=0.99)
            expect(face.box).to_be_in_viewport(ratio=0.99)
            wait_until(lambda: are_apart("#character", card, "#conversation"), 30, lambda: card)

    face.button("Conversation").tap()
    ask(face, "show me")
    reply = home.taken("show me")
    home.spy.send("cmd/show", {"title": "Pancakes", "content": "Flour\n" * 50})
    fits("#stage", page.locator("#stage-title"))
    house.brain.member.update(state="waiting", question=Question(**APPROVAL))
    fits("#question", page.locator("#question-text"))
    expect(face.button("Deny")).to_be_in_viewport(ratio=0.99)
    house.brain.member.update(state="idle", question=None)
    reply("finish", "There.")
    expect(face.last.locator(".steps")).to_contain_text("Pancakes")
    expect(face.last.locator(".question")).to_contain_text("rm -r build")
    face.button("Close the stage").tap()
    home.spy.wait_json("cmd/show", hide=True)


def test_with_no_history_a_hidden_tab_hears_its_answer_out(home):
    face = home.face()
    face.page.route("**/history.json*", lambda route: route.fulfill(json={"limit": 0, "turns": []}))
    face.button("Conversation").tap()
    face.page.reload()
    expect(face.page.get_by_text("No history is kept.")).to_be_visible()
    ask(face, "while I am away")
    face.set_hidden(True)
    home.taken("while I am away")("finish", "Here it is.")
    face.wait(state="lost")
    with face.page.expect_response("**/history.json*"):
        face.set_hidden(False)
    face.wait(state="idle")
    expect(face.last.locator(".answer")).to_have_text("Here it is.")


def test_a_history_that_fails_to_load_is_read_again_and_a_view_only_screen_cannot_write(home):
    home.spy.send("cmd/ask", {"id": "earlier", "text": "earlier"})
    home.taken("earlier")("finish", "Yes.")
    face = home.face("view=1#conversation")
    face.page.route("**/history.json*", lambda route: route.abort(), times=1)
    face.page.reload()
    expect(face.last.locator(".answer")).to_have_text("Yes.")
    expect(face.box).to_be_hidden()
    expect(face.page.get_by_role("button")).to_have_count(0)
