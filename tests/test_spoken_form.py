"""What the engine is given for a written sentence."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from unicode_rbnf import RbnfEngine

from embody_mqtt.config.voice import Voice
from embody_mqtt.engines.tts import Choice
from embody_mqtt.speech import spoken_sentences
from embody_mqtt.speech.verbal import amounts, verbalize, warm_up
from embody_mqtt.voice.listening.gate import EchoGate
from tests.peers.browser_voice import browser_voice
from tests.peers.waiting import wait_until

SAMPLES = json.loads((Path(__file__).parent / "data/spoken-text.json").read_bytes())
# Where the libraries' words mean the same as the sample's.
SAME_MEANING = {"kilometres": "kilometers", "fünf Grad": "fünf Grad Celsius"}

SAID = """
en | 18→21 degrees | eighteen to twenty-one degrees
en | 2^8, 10^-3 and x² | two to the power of eight, ten to the power of minus three and x squared
en | –5°C | minus five degrees Celsius
en | -5–3°C | minus five to three degrees Celsius
en | 5%-10% of 5 m² | five percent to ten percent of five square meters
en | $5–10 or $2.5M | five to ten dollars or two million five hundred thousand dollars
en | $0.99, $1, £3.01 | ninety-nine cents, one dollar, three pounds and one penny
en | -$4 and ~$5/month | minus four dollars and about five dollars per month
en | 5 kg–8 kg (-3) | five kilograms to eight kilograms (minus three)
en | 20 5% | twenty, five percent
en | 9:00-17:00 | nine o'clock to five PM
en | at 6:05 p.m. | at six oh five P.M.
en | 1 1/2 cups, 4/5 stars | one and one half cups, four out of five stars
en | +1 (415) 555-0142 | plus one, four one five, five five five, zero one four two
en | 1990–1995 | nineteen ninety to nineteen ninety-five
en | v1.2.10 | version one point two point ten
en | World War II and Elizabeth II | World War two and Elizabeth the second
en | March 4, 2027 | March fourth, twenty twenty-seven
en | 10 - 4 = 6 | ten minus four equals six
en | ± 3 and <5% | plus or minus three and less than five percent
en | 1,234.5 km | one thousand two hundred thirty-four point five kilometers
en | Backup ✓, deploy ✗ | Backup yes, deploy no
en | Milk ✓ eggs ✗ | Milk yes, eggs no
en | ☑ milk ☐ eggs | done: milk, to do: eggs
de | Milch ✓ Eier ✗ | Milch ja, Eier nein
es | ✓ pan ✗ sal | sí: pan, no: sal
fr | ☐ lait | à faire: lait
ko | ☑ 우유 | 완료: 우유
en | 4/5 of them, 1/2 a mile, 15/16 | four fifths of them, one half a mile, fifteen sixteenths
en | 1/2 + 1/4, rated 8/10 | one half plus one quarter, rated eight out of ten
en | 2e-3 g | two times ten to the power of minus three grams
de | 1,5e3–2e+3 | eins Komma fünf mal zehn hoch drei bis zwei mal zehn hoch drei
fr | 2e-3e étage | 2e à 3e étage
en | 10000-20000 and 1st-3rd | 10000 to 20000 and 1st to 3rd
en | 12 in. long, 5 ft. tall | twelve inches long, five feet tall
en | April 30–May 2 | April thirtieth to May second
de | Vom 3.–5. Mai | Vom dritten bis fünften Mai
de | vom 3. bis zum 5. Mai | vom dritten bis zum fünften Mai
de | am 1., 2. und 3. Mai | am ersten, zweiten und dritten Mai
de | vom 30. April–2. Mai | vom dreißigsten April bis zweiten Mai
en-GB | 3/4/2027 | third of April twenty twenty-seven
de | am 14. März um 1:05 Uhr | am vierzehnten März um ein Uhr fünf
de | 1.200,50 € für 1 h | eintausendzweihundert Euro und fünfzig Cent für eine Stunde
de | 18→21 Grad | 18 auf 21 Grad
fr | 21:30, -3,5 °C | vingt-et-une heures trente, moins trois virgule cinq degrés Celsius
fr | Louis XIV et François I | Louis quatorze et François premier
es | 21 € y 3/4 de taza | veintiún euros y tres cuartos de taza
es-MX | $5.50 | cinco pesos y cincuenta centavos
ko | 6:30에 -5°C | 여섯 시 삼십 분에 영하 오 도
ko | 3~4개, 3/4 컵 | 3에서 4개, 사분의 삼 컵
ko | 5㎞ | 오킬로미터
ru | -5,5 °C | минус 5,5 градуса Цельсия
"""
LEFT = """
en | I found 3 files in the 90s, 5m ago.
en | COVID-19, GPT-4, 24/7, 120/80 and Python 3.11
en | Tell Henry I called about Malcolm X and an IV drip.
en | 오늘 기온은 영하 3~5도입니다.
en | 2027.13
en | The appointment is on 3/4, Mon 2/3 or 4/5 at noon.
en | ZIP 94103-1234, ticket 2024-001, 2026-12 and 2x-3
en | 3 in 4 came in.
de | die 3.–5. Klasse am 3/4
es | el 3/4 de 2027
fr | le 3/4 au soir
ko | 3/4분기
ru | молоко ✓ яйца ✗
de | Es sind 1.000.000 Leute.
ru | В 6:00 было 18→21.
tlh | $5 at 6:00
"""


def rows(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


def said(text, language="en"):
    return " ".join(verbalize(each, language) for each in spoken_sentences(text, language=language))


@pytest.fixture(autouse=True)
def no_rule_fails(caplog):
    yield
    assert not [each for each in caplog.get_records("call") if each.name.startswith("embody_mqtt.speech")]


@pytest.mark.parametrize("sample", [each for each in SAMPLES if each["kind"] == "pronunciation"])
def test_the_samples_are_said_right_through_both_stages(sample):
    expected = sample["expected"]
    for theirs, ours in SAME_MEANING.items():
        expected = expected.replace(theirs, ours)
    assert said(sample["text"], sample["language"]) == expected


@pytest.mark.parametrize(("language", "written", "spoken"), rows(SAID))
def test_it_is_said_as_people_say_it(language, written, spoken):
    assert verbalize(written, language) == spoken


@pytest.mark.parametrize(("language", "written"), rows(LEFT))
def test_what_has_no_rule_is_left_for_the_engine(language, written):
    assert verbalize(written, language) == written


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "ko", "ru"])
def test_no_sign_is_lost_and_two_numbers_never_become_one(language):
    """Both numbers are heard in order, with more than a space between, and other signs sound otherwise."""
    dice, speller = random.Random(18), RbnfEngine.for_language(language)
    signs = ["→", "^", "±", "×", "÷", "≈", "<", ">", "≤", "≥", "=", "≠", "+"]
    for _ in range(25):
        # No digit is 1, whose word changes with its noun.
        first, second = (int("".join(dice.choices("456789", k=dice.randint(1, 2)))) for _ in range(2))
        gap, unit = dice.choice(["", " "]), dice.choice(["", "%", " kg", "°C", " €"])
        forms = [
            "|".join([str(each), *speller.format_number(each).text_by_ruleset.values()])
            for each in (first, second)
        ]
        heard = {}
        for sign in [*signs, "–", "-", "~", "->", "*", "/"]:
            heard[sign] = said(f"Ok {first}{gap}{sign}{gap}{second}{unit}.", language)
            assert re.search(rf"(?:{forms[0]})\D*[^\s\d]\D*(?:{forms[1]})", heard[sign]), (sign, heard[sign])
        assert len({heard[sign] for sign in signs}) == len(signs), heard


def test_no_jumble_of_numbers_and_signs_breaks_a_rule():
    dice = random.Random(18)
    pieces = [*"0123456789" * 2, *" .,:/-–−~^²½$€%°+→x({}", "000", "2027", "kg", "M", " Henry IV", "March "]
    for language in ("en", "de", "fr", "es", "ko", "ru", "ja"):
        for _ in range(300):
            assert verbalize("a " + "".join(dice.choices(pieces, k=dice.randint(1, 12))), language)[0] == "a"


def test_a_fault_in_a_rule_leaves_the_sentence_as_written(monkeypatch, caplog):
    warm_up("en")
    monkeypatch.setattr(amounts, "_price", lambda *_: 1 / 0)
    assert verbalize("It is $5.", "en") == "It is $5."
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()


@pytest.mark.parametrize(
    "heard", ["it is $14.25", "fourteen dollars and twenty five cents", "$14.25 at six o'clock"]
)
def test_the_gate_knows_our_voice_in_either_form(heard):
    gate = EchoGate()
    gate.note_said("hall", "It is $14.25 at 6:00.", 0)
    assert gate.is_echo(heard, 1, 2) and not gate.is_echo("turn on the lamp", 1, 2)


def test_the_command_prints_either_form(tmp_path):
    (config := tmp_path / "config.yaml").write_text("voice: {language: de}")

    def run(*flags):
        command = [sys.executable, "-m", "embody_mqtt", "say", "Es sind **3 kg**.", "--config", config]
        return subprocess.run([*command, *flags], capture_output=True, text=True)

    assert run("--dry-run").stdout == "Es sind 3 kg.\n"
    assert run("--dry-run", "--words").stdout == "Es sind drei Kilogramm.\n"
    assert "needs --dry-run" in run("--words").stderr


def test_the_browser_gets_the_words_beside_the_caption(mosquitto):
    with browser_voice(mosquitto) as (spy, told):
        spy.send("cmd/say", "It is $5.")
        wait_until(lambda: told == [{"text": "It is $5.", "language": "en", "words": "It is five dollars."}])


def test_a_face_with_no_voice_loads_none_of_it():
    code = (
        "import sys, embody_mqtt.cli.say, embody_mqtt.app.requests, embody_mqtt.relay.relay\n"
        "from embody_mqtt.app import parts, process, rooms, serving\n"
        "print(*{'babel', 'unicode_rbnf', 'embody_mqtt.speech.verbal'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.slow
def test_piper_keeps_a_sentence_whole():
    from embody_mqtt.engines.tts.piper import Piper

    (sample,) = (each for each in SAMPLES if each["kind"] == "piper-resplit")
    piper = Piper(Choice("piper", None, None, Voice()))
    phonemes = "".join(piper.phonemes(sample["text"]))
    assert len(phonemes.split()) == 4 and phonemes.index(".") == len(phonemes) - 1
