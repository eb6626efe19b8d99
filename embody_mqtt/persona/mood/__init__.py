"""The mood of a reply, from a small trained model and rules. Standard library only."""

from embody_mqtt.persona.mood._model import Weights, features, scores, shipped_weights
from embody_mqtt.persona.mood._prose import sentences
from embody_mqtt.persona.mood._rules import weigh
from embody_mqtt.protocol.vocabulary import Mood

__all__ = ["infer_mood"]


def infer_mood(text: str) -> Mood:
    """The mood that a face should show while it says `text`. Any string has one."""
    return _judge(text, shipped_weights())


def _judge(text: str, weights: Weights) -> Mood:
    bonus, for_model = weigh(sentences(text))
    learned = scores(features(for_model), weights)
    return max(Mood, key=lambda mood: learned[mood] + bonus.get(mood, 0))
