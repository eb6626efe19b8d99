"""Many members' reports become one persona."""

from collections.abc import Mapping

from embody_mqtt.persona import labels
from embody_mqtt.persona.expressions import expression_of
from embody_mqtt.persona.overrides import InForce
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.report import Activity, Report
from embody_mqtt.protocol.vocabulary import NONE, State

_PRIORITY = {state: place for place, state in enumerate(State)}


def _is_bridging(actor: Report | Activity) -> bool:
    return isinstance(actor, Report) and actor.node is not None and actor.state is State.THINKING


def merge(
    reports: Mapping[str, Report], in_force: InForce, name: str, tool_labels: Mapping[str, str]
) -> Snapshot:
    """Ties go by member id, never by arrival, so that any director would write the same."""
    ordered = [reports[member_id] for member_id in sorted(reports)]
    actors: list[Report | Activity] = [*ordered, *in_force.sources]
    if any(actor.state is State.ERROR for actor in actors):
        # A room is `thinking` only to bridge the wait for its speech, which must not hide a failure.
        actors = [each for each in actors if not _is_bridging(each)]
    states = [actor.state for actor in actors if actor.state]
    state = min([*states, State.SLEEPING if in_force.sleep else State.AWAY], key=_PRIORITY.__getitem__)

    # A tool that runs while the persona speaks or listens is still running.
    tool = next((actor.tool for actor in actors if actor.state is State.WORKING and actor.tool), None)
    label = next((actor.label for actor in actors if actor.state is state and actor.label), None)
    if not label and tool and state is State.WORKING:
        label = labels.tool_label(tool, tool_labels)

    questions = [report.question for report in ordered if report.question]
    return Snapshot(
        state=state,
        mood=in_force.mood,
        expression=in_force.expression or expression_of(state, in_force.mood),
        tool=tool or NONE,
        label=label or labels.OF_STATE.get(state, name),
        sleep=in_force.sleep,
        question=max(questions, key=lambda question: question.answerable, default=None),
    )
