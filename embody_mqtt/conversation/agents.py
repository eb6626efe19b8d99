"""Speaking to one of several agents."""

from embody_mqtt.conversation.lines import line
from embody_mqtt.member import Member
from embody_mqtt.persona.addressing import Refused, addressed, refusal_of
from embody_mqtt.protocol.messages import Question


def spoken_refusal(member: Member, agent: str | None) -> str | None:
    """Why the agent of this name cannot be asked, in the house's language. None if it can."""
    refused = refusal_of(member.roster, agent, member.agents.listed) if agent else None
    return refusal_line(member.config.voice.language, refused) if refused else None


def refusal_line(language: str, refused: Refused) -> str:
    cause = line(language, refused.kind, name=refused.name, detail=refused.detail)
    if not refused.able:
        return f"{cause} {line(language, 'agents_none')}"
    *others, last = refused.able
    names = line(language, "agents_or", names=", ".join(others), last=last) if others else last
    return f"{cause} {line(language, 'agents_able', names=names)}"


def question_meant(member: Member, text: str) -> Question | None:
    """The one that these words may answer: that of the agent that they name, or else the one that shows."""
    agents = member.agents.listed
    if not (name := addressed(text, agents).agent):
        return member.snapshot.question if member.snapshot else None
    question_id = next(each.question for each in agents if each.name == name)
    asked = (each.question for each in member.roster.live.values() if each.question)
    return next((each for each in asked if each.id == question_id), None)
