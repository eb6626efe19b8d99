"""What a room says by itself while it listens."""

from typing import Literal

Line = Literal["woken", "failed", "unanswered", "approval"]

_LINES: dict[str, dict[Line, str]] = {
    "en": {
        "woken": "Yes?",
        "failed": "Sorry, I could not make that out.",
        "unanswered": "Sorry, my agent is not answering.",
        "approval": "I cannot take an approval by voice.",
    },
    "ko": {
        "woken": "네?",
        "failed": "죄송해요, 알아듣지 못했어요.",
        "unanswered": "죄송해요, 에이전트가 응답하지 않아요.",
        "approval": "음성으로는 승인할 수 없어요.",
    },
}


def lines_in(language: str) -> dict[Line, str]:
    return _LINES.get(language[:2], _LINES["en"])
