"""What this Hermes cannot do for a body, in words for `embody doctor`."""

from collections.abc import Iterator, Mapping

from embody_mqtt.protocol.report import LACKS, Lack
from embody_mqtt.protocol.wire import one_line

from . import host
from .inbox import HOOKS, TOKEN_HOOK

_CHARACTERS = 400
_UPGRADE = (
    "Upgrade embody-mqtt, run `embody install hermes` and restart Hermes. "
    "If that does not help, use a Hermes that docs/hermes.md names."
)
_EVERYWHERE = {
    host.IS_REVIEW: "background reviews show as turns",
    host.APPROVAL_SECONDS: "an approval's buttons expire after 60 s, whatever Hermes allows",
}
_IN_A_GATEWAY = {
    host.PENDING_AGENT: "a stop may miss a turn that has just begun",
    host.STOP_SUBAGENTS: "a stop leaves subagents running",
    host.RESOLVE_APPROVAL: "bodies cannot answer approvals",
    host.REDACT: "bodies cannot be shown a command to approve",
    host.APPROVAL_QUEUES: "an answer goes to the oldest approval, unchecked",
    host.RESOLVE_CLARIFY: "bodies cannot answer questions",
    host.CLARIFY_SECONDS: "questions show no time limit",
    host.DROP_CLARIFICATIONS: "a stopped turn goes on waiting for its answer",
    host.RESOLVE_CONFIRMATION: "bodies cannot begin a new conversation",
}


def find_lacks(refused: Mapping[str, str], *, has_unwatched_turns: bool) -> tuple[Lack, ...]:
    found = [(loss, _UPGRADE) for loss in _losses(refused, has_unwatched_turns)]
    if host.gateway_holds_edits_back() and not host.known_hooks([TOKEN_HOOK]):
        cure = "Run `hermes config set streaming.enabled true`, or upgrade Hermes. Then restart it."
        found.append(("speech waits for the whole reply, because Hermes's streaming is off", cure))
    return tuple(Lack(loss=one_line(loss, _CHARACTERS), cure=cure) for loss, cure in found[:LACKS])


def _losses(refused: Mapping[str, str], has_unwatched_turns: bool) -> Iterator[str]:
    for loss, cause in list(refused.items()):
        yield f"{loss}, because {cause}"
    if missing := sorted({*HOOKS} - {TOKEN_HOOK, *host.known_hooks(HOOKS)}):
        yield f"the state misses part of each turn, because Hermes lacks the hooks {', '.join(missing)}"
    if has_unwatched_turns:
        yield "`thinking` may outlast a failed turn by minutes, because Hermes's turns cannot be watched"
    for name, loss in (_EVERYWHERE | (_IN_A_GATEWAY if host.is_gateway() else {})).items():
        if name.is_missing():
            yield f"{loss}, because Hermes lacks {name}"
