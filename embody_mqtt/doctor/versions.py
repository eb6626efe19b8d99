"""What is out of date in a house that is upgraded one machine at a time."""

import re
from collections.abc import Iterator, Mapping

from embody_mqtt import __version__
from embody_mqtt.doctor.findings import Finding, advice, ok
from embody_mqtt.protocol.report import Report

# Its members do not say which version they are.
FIRST_RELEASE = "0.1.0"
# The first release refuses a file that has any of these.
LATER_KEYS = (
    *("agent.name", "brain.file_tools", "brain.reads", "node.name", "route", "wyoming"),
    *("face.characters", "face.history", "face.https", "face.trust_loopback"),
    *("home_assistant.token", "home_assistant.url", "voice.progress", "wakeword.engine"),
    *("voice_input.chime", "voice_input.keep_listening", "voice_input.turn_model"),
)


def judge_members(reports: Mapping[str, Report]) -> Iterator[Finding]:
    others = {name: report for name, report in sorted(reports.items()) if report.version != __version__}
    for name, report in others.items():
        version = report.version or FIRST_RELEASE
        text = f"{_describe(name, report)} runs version {version}, and this is {__version__}"
        if _numbers(version) > _numbers(__version__):
            yield advice(text, "Upgrade embody-mqtt on this machine.")
        else:
            plugin = " If it is Hermes, run `embody install hermes` in between." if report.is_agent else ""
            yield advice(text, f"Upgrade embody-mqtt on its machine, and start it again.{plugin}")
    if reports and not others:
        yield ok(f"everything that is connected runs version {__version__}")


def later_keys_in(settings: Mapping[str, object]) -> list[str]:
    """Of a file as it is written: the first release refuses such a key even where it has no value."""
    found = []
    for dotted in LATER_KEYS:
        section, _, key = dotted.rpartition(".")
        holder = settings.get(section) if section else settings
        if isinstance(holder, Mapping) and key in holder:
            found.append(dotted)
    return sorted(found)


def _describe(name: str, report: Report) -> str:
    if report.node:
        return f"the room {report.room_name or report.node}"
    return f"the agent {name}" if report.is_agent else f"the process {name}"


def _numbers(version: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d+", version)]
