"""The relay's side of the browser's voice, with a list in place of the faces."""

from contextlib import contextmanager
from types import SimpleNamespace

from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.relay.browser_voice import BrowserVoice
from embody_mqtt.relay.rooms import Rooms
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


@contextmanager
def browser_voice(broker):
    """Gives a spy, and all that the faces are told to say."""
    told, relay = [], member(broker.url)

    def tell(news, event, to):
        if event == "speech":
            told.append(news)

    feed = SimpleNamespace(has_speaker=True, rooms=Rooms("desk"), tell=tell)
    BrowserVoice(relay, feed)
    feed.on_speakers(True)
    with Spy(broker.port) as spy, relay:
        wait_until(lambda: relay.is_directing and relay.roster.best(Ability.BROWSER_VOICE))
        yield spy, told
