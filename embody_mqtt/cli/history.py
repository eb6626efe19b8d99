import json
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.printable import printable

if TYPE_CHECKING:
    from embody_mqtt.conversation.history import Turn

_STAGE_NAMES = {"first_words": "first words of the answer"}
_UNFINISHED = {"waiting": "waiting for the agent", "answering": "still answering", "stopped": "stopped"}
_IN_DOUBT = "It may have been done all the same, so check before you ask again."
_LABEL_WIDTH = 9


def history(
    last: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Print only the newest N turns.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Delete the whole history.")] = False,
    config_path: ConfigPath = None,
) -> None:
    """Show what was asked and answered, how long it took, and what was heard but dropped."""
    from embody_mqtt.conversation.history import clear_history, read_history

    if clear and (last or as_json):
        raise typer.BadParameter(
            "it deletes every turn, so it takes no --last or --json", param_hint="--clear"
        )
    config = load(config_path)
    if clear:
        clear_history(config)
        print("The history is cleared.")
        return
    turns = read_history(config)[-last if last else 0 :]
    if as_json:
        listed = [turn.model_dump(mode="json") | {"in_doubt": turn.is_in_doubt} for turn in turns]
        print(json.dumps({"version": 1, "limit": config.face.history, "turns": listed}))
    elif turns:
        print("\n\n".join(map(_describe, turns)))
    elif config.face.history:
        print("The history is empty. `embody run` keeps it, on the machine where it runs.")
    else:
        print("No history is kept, because face.history is 0.")


def _describe(turn: "Turn") -> str:
    when = f"{datetime.fromtimestamp(turn.at).astimezone():%Y-%m-%d %H:%M:%S}"
    rows = [("heard" if turn.spoken else "asked", turn.text), ("tools", ", ".join(turn.tools))]
    for question in turn.questions:
        rows += [("question", question.text), ("replied", question.answer or "")]
    rows += [("shown", each.title or each.format) for each in turn.shown]
    rows += [
        ("answer", turn.answer),
        ("failed", turn.error or ""),
        ("warning", _IN_DOUBT if turn.is_in_doubt else ""),
        ("dropped", turn.reason or ""),
        ("state", _UNFINISHED.get(turn.state, "")),
        ("time", _describe_times(turn.timings)),
    ]
    heading = "  ".join(filter(None, (when, turn.room or turn.node)))
    return printable("\n".join([heading, *(_row(label, text) for label, text in rows if text.strip())]))


def _row(label: str, text: str) -> str:
    """Later lines are indented, so that no text can pass for a row."""
    return f"  {label:<{_LABEL_WIDTH}}" + ("\n  " + " " * _LABEL_WIDTH).join(text.strip().splitlines())


def _describe_times(timings: dict[str, float]) -> str:
    stages = [
        f"{seconds:.2f} s  {_STAGE_NAMES.get(stage, stage.replace('_', ' '))}"
        for stage, seconds in timings.items()
    ]
    total = [f"{sum(timings.values()):.2f} s  in all"] if len(stages) > 1 else []
    return "\n".join(stages + total)
