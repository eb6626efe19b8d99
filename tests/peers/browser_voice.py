"""The relay's side of the browser's voice, with a list in place of the faces."""

from contextlib import contextmanager
from types import SimpleNamespace

from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.relay.browser_voice import BrowserVoice
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


@contextmanager
def browser_voice(broker):
    """Gives a spy, and all that the faces are told."""
    told, relay = [], member(broker.url)
    feed = SimpleNamespace(
        has_speaker=True, rooms=SimpleNamespace(has_voice=False), tell=lambda news, *_, to: told.append(news)
    )
    BrowserVoice(relay, feed)
    feed.on_speakers(True)
    with Spy(broker.port) as spy, relay:
        wait_until(lambda: relay.is_directing and relay.roster.best(Ability.BROWSER_VOICE))
        yield spy, told
