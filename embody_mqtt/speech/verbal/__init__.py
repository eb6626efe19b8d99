"""The spoken form of a sentence: "$14.25" as "fourteen dollars and twenty-five cents".

Only code that makes sound imports this, since Babel is large.
"""

from embody_mqtt.speech.verbal.sentence import verbalize, warm_up

__all__ = ["verbalize", "warm_up"]
