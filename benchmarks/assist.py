"""From the end of speech to a satellite's first audio, through real Home Assistant, with an instant brain.

    python -m benchmarks.assist FOLDER [--clips N]

Every side is an Assist pipeline in one Home Assistant, with the same conversation agent, Whisper model and
Piper voice. Only the recogniser and the voice differ: `embody run`, or wyoming-faster-whisper and
wyoming-piper. A stand-in satellite streams each command in real time, and times the audio that comes back.
Two more sides show what the defaults are worth: theirs with our beam of 1, and also with a short silence.
"""

import os
import tempfile
from contextlib import ExitStack
from functools import partial
from math import inf
from pathlib import Path

import yaml

from benchmarks.measure import Scorecard
from benchmarks.spoken_turn import REPLY, InstantBrain, Side, Turn, given_clips, median_turn
from benchmarks.wyoming import listens
from benchmarks.wyoming_piper import VOICE, piper_port
from benchmarks.wyoming_whisper import whisper_port
from embody_mqtt.agent.asks import AskQueue
from embody_mqtt.agent.replies import Replies
from embody_mqtt.audio.samples import Samples
from embody_mqtt.engines.stt.whisper import DEFAULT_MODEL
from tests.peers.assist_satellite import Satellite
from tests.peers.brokers import free_port
from tests.peers.embody import Serving
from tests.peers.home_assistant import HomeAssistant, guarded_broker
from tests.peers.members import member
from tests.peers.waiting import wait_until

THREADS = os.cpu_count() or 1
# A command that is not understood gets no reply, and counts as the slowest.
_PATIENCE = 20


def one_turn(ha: HomeAssistant, satellite: Satellite, pipeline: str, silence: str, clip: Samples) -> Turn:
    # Home Assistant would play the last round's reply again, and ask no voice.
    ha.call("tts.clear_cache")
    satellite.use(pipeline, silence)
    ended = satellite.say(clip)
    try:
        sound = satellite.next_sound(_PATIENCE)
    except AssertionError:
        return _lost(pipeline, satellite, "nothing was played")
    if satellite.arrivals["voice-stopped"] < ended:
        return _lost(pipeline, satellite, "the speaker was cut off")
    if satellite.told("synthesize")["text"] != REPLY:
        return _lost(pipeline, satellite, "the brain was not asked")
    return Turn(satellite.arrivals["transcript"] - ended, sound.began_at - ended)


def _lost(pipeline: str, satellite: Satellite, why: str) -> Turn:
    print(f"{pipeline}: {why}; {[each.data['text'] for each in satellite.events if 'text' in each.data]}")
    return Turn(inf, inf)


def start_ours(stack: ExitStack, folder: Path, url: str, ha: HomeAssistant) -> int:
    """Gives the Wyoming port."""
    port, config = free_port(), folder / "config.yaml"
    sections = {
        "wyoming": {"enabled": True, "port": port},
        "voice": {"provider": "piper", "voice_id": VOICE},
        "home_assistant": {"url": ha.url, "token": ha.token},
        # So that every command reaches the brain, and gets the same reply.
        "route": {"everyday": False, "home": False},
    }
    config.write_text(yaml.safe_dump(sections))
    stack.enter_context(Serving("run", "--config", config, url=url, env={"XDG_STATE_HOME": str(folder)}))
    wait_until(partial(listens, port), 600)
    return port


def add_service(ha: HomeAssistant, port: int) -> dict[str, str]:
    """Gives its entities by their domain."""
    entities = (row["entity_id"] for row in ha.entities_of(ha.add_wyoming(port)))
    return {entity.partition(".")[0]: entity for entity in entities}


def add_pipeline(ha: HomeAssistant, name: str, engines: dict[str, str]) -> None:
    ha.ws(
        "assist_pipeline/pipeline/create",
        name=name,
        language="en",
        **{f"{stage}_engine": engines[stage] for stage in ("stt", "conversation", "tts")},
        **{f"{stage}_language": _english(ha, stage, engines[stage]) for stage in ("stt", "tts")},
        conversation_language="en",
        tts_voice=None,
        wake_word_entity=None,
        wake_word_id=None,
        prefer_local_intents=False,
    )


def _english(ha: HomeAssistant, stage: str, engine: str) -> str:
    """As the engine spells it."""
    engines = ha.ws(f"{stage}/engine/list", language="en", country="US")["providers"]
    return next(each["supported_languages"][0] for each in engines if each["engine_id"] == engine)


def start_sides(stack: ExitStack) -> dict[str, Side]:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    broker = stack.enter_context(guarded_broker(folder))
    ha = stack.enter_context(HomeAssistant(folder / "home-assistant", broker.port))
    agent = member(broker.url_of("agent"), 1, state="idle")
    AskQueue(agent, Replies(agent), InstantBrain()).open()
    stack.enter_context(agent)
    ours = add_service(ha, start_ours(stack, folder, broker.url_of("embody"), ha))
    piper = add_service(ha, stack.enter_context(piper_port()))
    whisper = add_service(ha, stack.enter_context(whisper_port(THREADS)))
    greedy = add_service(ha, stack.enter_context(whisper_port(THREADS, beam=1)))
    add_pipeline(ha, "ours", ours)
    add_pipeline(ha, "theirs", ours | whisper | piper)
    add_pipeline(ha, "greedy", ours | greedy | piper)
    satellite = stack.enter_context(Satellite())
    stack.enter_context(satellite.placed(ha, "Kitchen"))
    side = partial(partial, one_turn, ha, satellite)
    return {
        "ours, with the silence that it chooses (0.2 to 2.5 s)": side("ours", "default"),
        "theirs, with Home Assistant's default 0.7 s of silence and beam 5": side("theirs", "default"),
        "theirs, with 0.7 s of silence and beam 1": side("greedy", "default"),
        "theirs, with the aggressive 0.25 s of silence and beam 1": side("greedy", "aggressive"),
    }


def main() -> int:
    clips = given_clips(__doc__)
    print(f"every side: Whisper {DEFAULT_MODEL} in int8, Piper {VOICE} streamed, {THREADS} cores")
    with ExitStack() as stack:
        sides = start_sides(stack)
        rounds = [[side(clip) for side in sides.values()] for clip in [clips[0], *clips]]
    # The first round warms every side up.
    ours, theirs, greedy, tuned = map(median_turn, sides, zip(*rounds[1:], strict=True))
    print(f"against beam 1: {ours / greedy:.2f}")
    print(f"against beam 1 with the aggressive silence: {ours / tuned:.2f}")
    if theirs == inf:
        raise SystemExit("their pipeline gave too few replies to compare with")
    card = Scorecard()
    card.at_most("our pipeline / theirs, each with its defaults", ours / theirs, 0.4)
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
