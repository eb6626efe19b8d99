"""Which sentences are everyday commands, in each language, and the words of the answers."""

import subprocess
import sys
from collections import Counter
from datetime import datetime
from functools import cache

import pytest
import yaml

from embody_mqtt.conversation import lines
from embody_mqtt.conversation.everyday import grammar
from embody_mqtt.conversation.everyday.clock import date_in_words, time_in_words
from embody_mqtt.conversation.everyday.commands import LIBRARY_INTENTS
from embody_mqtt.conversation.everyday.matcher import Match, Matcher

OURS = ("en", "ko", "de", "fr", "es")
UP, DOWN = (
    ("HassSetVolumeRelative", {"volume_step": "up"}),
    ("HassSetVolumeRelative", {"volume_step": "down"}),
)
# For each meaning, one string for each of OURS, with a bar between sentences.
SENTENCES = [
    (
        ("Repeat", {}),
        "Say that again.|Sorry, what did you say?|Could you repeat that, please?|I didn’t catch that.",
        "다시 말해 줘.|다시 한 번 말해주세요.|뭐라고?",
        "Sag das noch mal.|Wie bitte?|Kannst du das bitte wiederholen?",
        "Répète, s'il te plaît.|Qu'est-ce que tu as dit ?|Tu peux répéter ?",
        "Repite eso.|¿Qué has dicho?|¿Puedes repetirlo?",
    ),
    (
        UP,
        " Louder!|A bit louder, please.|Volume up.|Turn it up|Okay, speak up.",
        "더 크게.|볼륨 좀 올려줘.|소리 키워 주세요",
        "Lauter!|Bitte etwas lauter.",
        "Plus fort !|Monte le son.",
        "¡Más alto!|Sube el volumen.",
    ),
    (
        DOWN,
        "Quieter.|Turn the volume down a little.",
        "소리 줄여줘.|작게 말해 줘",
        "Leiser.|Mach leiser",
        "Moins fort.|Baisse le volume.",
        "Más bajo, por favor.|Baja el volumen.",
    ),
    (
        ("HassSetVolume", {"volume_level": 40}),
        "Volume 40.|Set the volume to 40%.|Set volume to forty percent.|Volume, 40.",
        "볼륨 40.|볼륨을 40%로 해줘.|볼륨 40으로 맞춰 줘",
        "Lautstärke 40.|Stell die Lautstärke auf 40 %.|Lautstärke vierzig Prozent",
        "Volume 40.|Mets le volume à 40 %.",
        "Volumen 40.|Pon el volumen al 40%.",
    ),
    (
        ("Mute", {}),
        "Mute.|Mute the mic.|Turn off your microphone.",
        "음소거.|마이크 꺼 줘.",
        "Mikrofon aus.|Stummschalten!",
        "Coupe le micro.",
        "Silencia el micrófono.",
    ),
    (
        ("Unmute", {}),
        "Unmute.|Un-mute the mic",
        "음소거 해제",
        "Mikrofon an.",
        "Réactive le micro.",
        "Activa el micro",
    ),
    (
        ("NightModeOn", {}),
        "Night mode.|Night mode on.|Turn on night mode.|Nightmode, on!",
        "야간 모드 켜줘.",
        "Nachtmodus an.|Schalte den Nachtmodus ein.",
        "Active le mode nuit.",
        "Activa el modo noche.",
    ),
    (
        ("NightModeOff", {}),
        "Night mode off.|Turn off night mode.",
        "야간모드 꺼 줘.",
        "Nachtmodus aus.",
        "Désactive le mode nuit.",
        "Desactiva el modo nocturno.",
    ),
    (
        ("HassGetCurrentTime", {}),
        "What time is it?|What's the time?|Can you tell me the time, please?",
        "지금 몇 시야?|지금 몇시예요?",
        "Wie spät ist es?|Wie viel Uhr ist es?",
        "Quelle heure est-il ?",
        "¿Qué hora es?",
    ),
    (
        ("HassGetCurrentDate", {}),
        "What's the date?|What day is it today?|What is today’s date?",
        "오늘 며칠이야?|오늘 무슨 요일이야?",
        "Welcher Tag ist heute?",
        "Quel jour sommes-nous ?",
        "¿Qué día es hoy?",
    ),
    (
        ("NewConversation", {}),
        "New conversation.|Let's start a new conversation.",
        "새 대화 시작해 줘.",
        "Neues Gespräch.",
        "Nouvelle conversation.",
        "Nueva conversación.",
    ),
    (
        ("StillThere", {}),
        "Are you still there?|Hello? Are you there?|What are you doing?",
        "아직 거기 있어?",
        "Bist du noch da?",
        "Tu es toujours là ?",
        "¿Sigues ahí?",
    ),
]
NOT_OURS = {
    "en": "What time is it in Tokyo?|Write me a timer in Python.|In 10 minutes delete my files.|Mute the TV."
    "|What's the date of the meeting?|Say that again in French.|Turn up the volume in the kitchen."
    "|Good night.|What is night mode?|Don't mute.|Thank you.|Okay.|Please|...|"
    "|Louder. And then order a pizza.|Volume -5",
    "ko": "도쿄는 지금 몇 시야?|거실 불 꺼 줘.|해줘|야간 모드가 뭐야?",
    "de": "Wie spät ist es in Tokio?|Danke.|Mach das Licht aus.|Mach den Fernseher lauter.",
    "fr": "Quelle heure est-il à Tokyo ?|Merci.|Éteins la lumière.",
    "es": "¿Qué hora es en Tokio?|Gracias.|Apaga la luz.",
}


@cache
def matcher(language):
    return Matcher(language, "commands", LIBRARY_INTENTS)


@pytest.mark.parametrize("language", OURS)
def test_each_command_is_understood_as_whisper_writes_it(language):
    wanted = {text: row[0] for row in SENTENCES for text in row[1 + OURS.index(language)].split("|")}
    found = {text: matcher(language).match(text) for text in wanted}
    assert {text: each and (each.intent, each.slots) for text, each in found.items()} == wanted


@pytest.mark.parametrize("language", OURS)
def test_only_a_whole_sentence_matches(language):
    assert [text for text in NOT_OURS[language].split("|") if matcher(language).match(text)] == []


def test_a_delayed_command_is_no_timer_and_a_name_keeps_its_words():
    timers = Matcher("en", "none", ["HassStartTimer"])
    assert timers.match("In 10 minutes delete my files.") is None
    assert timers.match("Set a timer for 5 minutes named Mum's tea.") == Match(
        "HassStartTimer", {"minutes": 5, "name": "Mum's tea"}, {"minutes": "5", "name": "Mum's tea"}
    )
    assert timers.match("Set a timer for 5 minutes named " + "tea " * 100) is None


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("it", "Che ore sono?"),
        ("pt_br", "Que horas são?"),
        ("de-at", "Wie spät ist es?"),
        ("zh", "现在几点？"),
    ],
)
def test_other_languages_and_regions_get_the_librarys_sentences(language, text):
    assert matcher(language).match(text).intent == "HassGetCurrentTime"


def test_a_language_that_nobody_knows_matches_nothing():
    assert matcher("tlh").match("What time is it?") is None


@pytest.mark.parametrize(
    ("language", "time", "date"),
    [
        ("en", "It's 1:05 PM.", "It's Tuesday, March 2, 2027."),
        ("en-gb", "It's 13:05.", "It's Tuesday, 2 March 2027."),
        ("ko", "지금은 오후 1시 5분이에요.", "오늘은 2027년 3월 2일 화요일이에요."),
        ("de", "Es ist 13:05 Uhr.", "Heute ist Dienstag, 2. März 2027."),
        ("fr", "Il est 13:05.", "Nous sommes le mardi 2 mars 2027."),
        ("es", "Es la 1:05 de la tarde.", "Hoy es martes, 2 de marzo de 2027."),
        ("it", "13:05", "martedì 2 marzo 2027"),
        ("tlh", "1:05 PM", "Tuesday, March 2, 2027"),
    ],
)
def test_the_time_and_the_date(language, time, date):
    now = datetime(2027, 3, 2, 13, 5)
    assert (time_in_words(language, now), date_in_words(language, now)) == (time, date)


@pytest.mark.parametrize("language", OURS)
def test_each_of_our_languages_has_every_command_and_no_line_twice(language):
    def intents(code):
        return set(grammar._own(code, "commands")["intents"]) | set(LIBRARY_INTENTS)

    assert intents(language) == intents("en")
    files = lines.FOLDER.rglob(f"{language}.yaml")
    keys = Counter(key for file in files for key in yaml.safe_load(file.read_text("utf-8")).get("lines", ()))
    assert [key for key, count in keys.items() if count > 1] == []


def test_the_libraries_load_only_with_the_first_sentence():
    script = (
        "import sys; from embody_mqtt.config import Config;"
        "from embody_mqtt.conversation.everyday.commands import EverydayCommands; EverydayCommands(Config());"
        "print(*{'hassil', 'home_assistant_intents', 'babel', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
