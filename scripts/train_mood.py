"""Train the mood model on GoEmotions and write its weights into the package.

    python -m scripts.train_mood FOLDER [--validate]

FOLDER holds train.tsv and labels.txt. Needs scikit-learn 1.8 or later and better-profanity.
"""

import argparse
import hashlib
from collections import Counter
from importlib.resources import files
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.mood import macro_f1, read_goemotions
from embody_mqtt.persona.mood import _judge
from embody_mqtt.persona.mood._model import BIAS, SCALE, WEIGHTS_FILE, Weights, features, stem
from embody_mqtt.persona.mood._prose import sentences
from embody_mqtt.protocol.vocabulary import Mood

# Chosen with --validate, which holds out a fifth of the training split.
MIN_ROWS = 6  # Rarer words are mostly names and slips of the finger.
INVERSE_PENALTY = 2.0
BALANCE = 0.3  # 0 follows the data, 1 makes every mood equally likely.

CREDIT = """\
# Mood weights, in tenths, made by scripts/train_mood.py. "^" is the start of a sentence; "-" ends a stem.
# Trained on GoEmotions (Demszky et al., 2020, Google Research), with its labels grouped into nine moods.
# Data: https://github.com/google-research/google-research/tree/master/goemotions
# Licence of the data: CC BY 4.0, https://creativecommons.org/licenses/by/4.0/
"""

PROFANITY = set(files("better_profanity").joinpath("profanity_wordlist.txt").read_text("utf-8").splitlines())
# Insults, names of groups and Reddit's own words which that list lacks, as digest() gives them.
UNWANTED = """
018fa96a 037aeaea 0bd70d1b 0bfe935e 0ebdc331 0f07efb7 0fcb77e9 110c6c5a 139d14b6 16f78a7d 1837bc2c 1ce99fbe
1de83442 20b46e30 21788507 2189c0ed 26177084 2a6937d7 2d2332f3 2e183f2a 2e507e43 30e9190d 31506a84 35d7d434
3cfd5b6f 3d476abc 40856764 4119d174 433ba006 4426e54c 454349e4 45eb60d1 4889e608 48fab7a5 50312687 515c3f7b
5304378d 55191673 554047c3 559359f0 5600ae99 569d7dc1 586acb3c 59cc3cb8 61e81a50 68fafbc6 6d4b9ee6 6ef9d9fd
7f5a9ba1 8185d5e4 82a3537f 82c3eab8 89702d91 8b33ac7a 8c5c0439 8d0133e8 9093f2bb 90bffe18 954bafcc 986c9900
9ae85eff a325f9cb a60a5238 a76d588d ac996ae4 b81d6dc2 b88a33fd baa9c153 bcc76f90 bd331fb1 c006c7e3 c152d5bb
c1c289b5 c2162f3d c2d214a4 c4a1e6f3 cbd31fe3 cc8a30ea cde0e753 d0b90b7c d42c4437 d6b14a12 ddc6e2b2 ddc919be
df59c257 e4c5b840 e55cffc8 e854059e e8b20338 e9143a29 f20de183 f7664621 f83eb346 fa308679 fa7418ee
"""


def digest(word: str) -> str:
    return hashlib.sha256(word.encode()).hexdigest()[:8]


def is_fit_to_ship(feature: str) -> bool:
    forms = {
        form
        for word in feature.removesuffix("-").split()
        for form in (word, word.removesuffix("s"), word.split("'")[0])
    }
    return not any(form in PROFANITY or digest(form) in UNWANTED for form in forms | {feature})


def vocabulary(examples: list[set[str]]) -> set[str]:
    counts = Counter(feature for found in examples for feature in found)
    common = {feature for feature, count in counts.items() if count >= MIN_ROWS}
    unfit = {feature for feature in counts if not is_fit_to_ship(feature)}
    return common - unfit - {stem(feature) for feature in unfit if " " not in feature}


def train(rows: list[tuple[str, Mood]]) -> Weights:
    """One regression for each mood. The L1 penalty leaves most features at zero, and those are dropped."""
    examples = [features(sentence.text for sentence in sentences(text)) for text, _ in rows]
    allowed = vocabulary(examples)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {feature: len(found) ** -0.5 for feature in sorted(found & allowed)} for found in examples
    )
    matrix.indices, matrix.indptr = (
        matrix.indices.astype(np.int32),
        matrix.indptr.astype(np.int32),
    )  # for liblinear
    sizes = Counter(mood for _, mood in rows)
    importance = [(len(rows) / len(Mood) / sizes[mood]) ** BALANCE for _, mood in rows]
    columns = []
    for mood in Mood:
        model = LogisticRegression(
            C=INVERSE_PENALTY, l1_ratio=1, solver="liblinear", tol=1e-3, random_state=0
        )
        model.fit(matrix, [label is mood for _, label in rows], sample_weight=importance)
        columns.append([*model.intercept_, *model.coef_[0]])
    table = np.rint(np.transpose(columns) * SCALE).astype(int).tolist()
    names = [BIAS, *vectorizer.feature_names_]
    return {name: tuple(row) for name, row in zip(names, table, strict=True) if any(row)}


def validate(rows: list[tuple[str, Mood]]) -> float:
    weights = train([row for place, row in enumerate(rows) if place % 5])
    return macro_f1([(mood, _judge(text, weights)) for text, mood in rows[::5]])


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the mood model on GoEmotions.")
    parser.add_argument("folder", type=Path, help="holds train.tsv and labels.txt")
    parser.add_argument("--validate", action="store_true", help="score a held-out fifth and write nothing")
    arguments = parser.parse_args()
    try:
        rows = read_goemotions(arguments.folder, "train")
    except OSError as error:
        parser.error(str(error))
    if arguments.validate:
        print(f"macro F1 on a fifth of the training split: {validate(rows):.3f}")
        return
    table = [("feature", *Mood), *((feature, *row) for feature, row in train(rows).items())]
    WEIGHTS_FILE.write_text(CREDIT + "".join("\t".join(map(str, row)) + "\n" for row in table), "utf-8")
    print(f"trained on {len(rows)} rows; wrote {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()
