"""How well and how quickly infer_mood judges text that it was not trained on.

    python -m benchmarks.mood [FOLDER]

FOLDER holds dev.tsv and labels.txt from GoEmotions. Exits with 1 when a target is missed.
"""

import argparse
import statistics
import timeit
from functools import partial
from pathlib import Path

from embody_mqtt import infer_mood
from embody_mqtt.protocol.vocabulary import Mood

TARGET_F1 = 0.55
TARGET_MS = 1.0
LONG_REPLY = 32 * 1024

LABELS = {
    Mood.NEUTRAL: "neutral",
    Mood.HAPPY: "joy admiration approval optimism pride relief gratitude",
    Mood.EXCITED: "excitement desire",
    Mood.LOVING: "love caring",
    Mood.PLAYFUL: "amusement",
    Mood.CURIOUS: "curiosity confusion",
    Mood.SURPRISED: "surprise realization",
    Mood.SAD: "sadness grief remorse disappointment embarrassment",
    Mood.CONCERNED: "fear nervousness anger annoyance disapproval disgust",
}
# Each is repeated to make a long reply: ordinary ones first, then the hardest for the patterns.
FILLERS = [
    "I moved the backups to the new disk and checked that every one of them can be read again. ",
    "Here it is:\n```python\nprint('hello')\n```\n",
    "백업을 새 디스크로 옮겼고 오류 없이 끝났습니다. ",
    *["a", "a ", "a. ", "a-", "a/", "`", "“", "\n", " .", "😀", "no errors ", "fixed, failed " * 5 + ". "],
]


def read_goemotions(folder: Path, split: str) -> list[tuple[str, Mood]]:
    """The rows whose labels all fall in one mood."""
    mood_of = {label: mood for mood, labels in LABELS.items() for label in labels.split()}
    numbered = [mood_of[label] for label in (folder / "labels.txt").read_text("utf-8").split()]
    rows = []
    with (folder / f"{split}.tsv").open(encoding="utf-8") as lines:
        for line in lines:
            text, numbers, _ = line.split("\t")
            if text.startswith('"'):  # A field that holds a quotation mark is quoted, as in CSV.
                text = text[1:-1].replace('""', '"')
            moods = {numbered[int(number)] for number in numbers.split(",")}
            if len(moods) == 1:
                rows.append((text, moods.pop()))
    return rows


def f1(pairs: list[tuple[Mood, Mood]], mood: Mood) -> float:
    mentions = sum(pair.count(mood) for pair in pairs)
    return 2 * pairs.count((mood, mood)) / mentions if mentions else 0.0


def macro_f1(pairs: list[tuple[Mood, Mood]]) -> float:
    return statistics.mean(f1(pairs, mood) for mood in Mood)


def score(name: str, rows: list[tuple[str, Mood]]) -> float:
    pairs = [(mood, infer_mood(text)) for text, mood in rows]
    right = sum(wanted is found for wanted, found in pairs)
    print(f"{name}: macro F1 {macro_f1(pairs):.3f}, {right} of {len(pairs)} right")
    print("  " + ", ".join(f"{mood} {f1(pairs, mood):.2f}" for mood in Mood))
    return macro_f1(pairs)


def milliseconds(text: str) -> float:
    # The best of several, so that other work on the machine does not count.
    return 1000 * min(timeit.repeat(partial(infer_mood, text), number=1, repeat=30))


def main() -> int:
    parser = argparse.ArgumentParser(description="Score and time infer_mood.")
    parser.add_argument("folder", type=Path, nargs="?", help="holds dev.tsv and labels.txt")
    folder = parser.parse_args().folder
    try:
        dev = read_goemotions(folder, "dev") if folder else None
    except OSError as error:
        parser.error(str(error))
    first = 1000 * timeit.timeit(partial(infer_mood, ""), number=1)
    print(f"first call, which loads the weights: {first:.0f} ms")
    accurate = dev is None or score(f"GoEmotions dev (target {TARGET_F1})", dev) >= TARGET_F1

    lines = Path(__file__).with_name("mood_replies.tsv").read_text("utf-8").splitlines()
    fields = [line.split("\t") for line in lines if not line.startswith("#")]
    replies = [(text.replace("\\n", "\n"), Mood(mood)) for mood, text in fields]
    score("agent replies (model-labelled)", replies)

    typical = statistics.median(milliseconds(text) for text, _ in replies)
    long = {filler: milliseconds((filler * LONG_REPLY)[:LONG_REPLY]) for filler in FILLERS}
    slowest = max(long, key=long.__getitem__)
    print(f"median reply: {typical:.2f} ms; 32 KiB of prose: {long[FILLERS[0]]:.2f} ms")
    print(f"slowest 32 KiB reply, of {slowest[:20]!r}: {long[slowest]:.2f} ms (target {TARGET_MS})")
    return 0 if accurate and long[slowest] < TARGET_MS else 1


if __name__ == "__main__":
    raise SystemExit(main())
