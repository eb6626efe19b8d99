"""Sentences about timers, against the real keeper, on clocks that the test moves."""

import queue
import re
import time
from datetime import datetime
from functools import cache

import pytest
import yaml

from embody_mqtt.config import Config
from embody_mqtt.conversation import lines
from embody_mqtt.conversation.everyday import timer_grammar, timer_reader, timers
from embody_mqtt.conversation.everyday.timer_request import ends_at
from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.timers.book import Now
from embody_mqtt.conversation.timers.keeper import Keeper
from embody_mqtt.member import Member
from embody_mqtt.protocol.report import Profile

# A Tuesday.
AFTERNOON = datetime(2027, 3, 9, 14, 0)
PASSED = "(passed on)"


@pytest.fixture(autouse=True, scope="module")
def _build_each_grammar_once():
    build, built = timer_grammar.TimerGrammar, {}

    def shared(language, data):
        return built.get(language) or built.setdefault(language, build(language, data))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timer_grammar, "TimerGrammar", shared)
        patch.setattr(timer_reader, "yaml", type("Yaml", (), {"safe_load": cache(yaml.safe_load)}))
        yield


class Household:
    def __init__(self, language="en", now=AFTERNOON):
        config = Config.model_validate({"voice": {"language": language}})
        self.began, self.passed = now.timestamp(), 0
        self.member = Member(config, Profile(kind="relay"))
        self.keeper = Keeper(self.member, None, lambda: Now(self.passed, self.began + self.passed))
        self.commands = timers.TimerCommands(
            config, self.keeper, lambda: datetime.fromtimestamp(self.began + self.passed)
        )

    def say(self, text, node="kitchen", **more):
        """A failure begins with an exclamation mark."""
        said = queue.SimpleQueue()
        fail, pass_on = lambda words: said.put(f"!{words}"), lambda: said.put(PASSED)
        self.commands.take(Sentence(text, node, self.member, said.put, fail, pass_on, **more))
        return said.get(timeout=120)

    def names(self):
        return [each.name for each in self.keeper.timers()]

    def ring(self, seconds):
        self.passed += seconds
        self.member.loop.start()
        try:
            deadline = time.monotonic() + 30
            while not self.keeper.is_ringing(None):
                assert time.monotonic() < deadline
                self.passed += 0.1
                time.sleep(0.02)
        finally:
            self.member.loop.stop()


def rows(**by_language):
    return [(language, *row) for language, table in by_language.items() for row in table]


@pytest.mark.parametrize(
    ("language", "text", "seconds", "name"),
    rows(
        en=[
            ("Set a timer for 10 minutes.", 600, ""),
            ("Set a 10-minute timer.", 600, ""),
            ("timer ten minutes", 600, ""),
            ("New pasta timer for ten minutes", 600, "pasta"),
            ("Ten-minute pasta timer", 600, "pasta"),
            ("Pasta timer for ten minutes", 600, "Pasta"),
            ("Set a pasta timer for an hour and a half.", 5400, "pasta"),
            ("Could you set a timer for 1.5 hours, please?", 5400, ""),
            ("Start a twenty-five minute green tea timer", 1500, "green tea"),
            ("set a timer for half an hour", 1800, ""),
            ("set a timer for two and a half minutes", 150, ""),
            ("set a timer for 2 1/2 minutes", 150, ""),
            ("set a timer for 1½ hours", 5400, ""),
            ("set a timer for three quarters of an hour", 2700, ""),
            ("set a timer for a quarter of an hour for the rice", 900, "rice"),
            ("Set a timer for 1 hour, 5 minutes and 30 seconds.", 3930, ""),
            ("set a timer called Anna's turn for one minute", 60, "Anna's turn"),
            ("set a second timer for 1,000 seconds", 1000, ""),
        ],
        de=[
            ("Stell einen Timer auf zehn Minuten.", 600, ""),
            ("Stelle bitte einen Nudeltimer für anderthalb Stunden.", 5400, "Nudel"),
            ("Timer für eine halbe Stunde", 1800, ""),
            ("Nudeltimer auf 8 Minuten stellen", 480, "Nudel"),
            ("Nudeltimer 10 Minuten", 600, "Nudel"),
            ("Kannst du einen 5-Minuten-Timer stellen?", 300, ""),
            ("Timer auf zweieinhalb Minuten", 150, ""),
            ("Starte einen Timer für 1,5 Stunden", 5400, ""),
            ("Timer für eine Dreiviertelstunde für den Kuchen", 2700, "Kuchen"),
        ],
        fr=[
            ("Mets un minuteur de dix minutes.", 600, ""),
            ("Lance un minuteur d'une heure et demie pour les pâtes.", 5400, "pâtes"),
            ("Minuteur 1h30", 5400, ""),
            ("Mets un minuteur d'un quart d'heure, s'il te plaît", 900, ""),
            ("mets un minuteur de vingt et une minutes", 1260, ""),
        ],
        es=[
            ("Pon un temporizador de diez minutos.", 600, ""),
            ("Pon un temporizador de hora y media para la pasta.", 5400, "pasta"),
            ("¿Puedes poner un temporizador de media hora?", 1800, ""),
            ("temporizador de treinta y cinco segundos", 35, ""),
        ],
        ko=[
            ("10분 타이머 맞춰 줘.", 600, ""),
            ("라면 타이머 3분 맞춰줘", 180, "라면"),
            ("타이머 한 시간 반으로 설정해 주세요", 5400, ""),
            ("오분 타이머", 300, ""),
            ("다이어트 타이머 이십오 분", 1500, "다이어트"),
        ],
        nl=[("zet een timer voor 10 minuten", 600, "")],
    ),
)
def test_a_length_starts_a_timer_in_this_room(language, text, seconds, name):
    home = Household(language)
    home.say(text)
    assert [(t.kind, t.seconds, t.name, t.node) for t in home.keeper.timers()] == [
        ("timer", seconds, name, "kitchen")
    ]


@pytest.mark.parametrize(
    ("language", "text", "ends", "reminder"),
    rows(
        en=[
            ("Wake me at 7.", "Tue 19:00", None),
            ("Wake me up at 1", "Wed 01:00", None),
            ("Set an alarm for 7:30 a.m.", "Wed 07:30", None),
            ("Set an alarm for 7.30pm", "Tue 19:30", None),
            ("set an alarm for 730 AM", "Wed 07:30", None),
            ("set an alarm for 07:00", "Wed 07:00", None),
            ("wake me at half past six tomorrow", "Wed 06:30", None),
            ("wake me tomorrow morning at seven oh five", "Wed 07:05", None),
            ("alarm at a quarter to one in the afternoon", "Wed 12:45", None),
            ("set an alarm for noon", "Wed 12:00", None),
            ("set an alarm for midnight tonight", "Wed 00:00", None),
            ("set an alarm for 12 a.m.", "Wed 00:00", None),
            ("wake me tonight at 1", "Wed 01:00", None),
            ("Remind me at 4 in the evening to stretch", "Tue 16:00", "stretch"),
            ("Set an alarm for quarter to twelve in the morning", "Wed 11:45", None),
            ("Set an alarm for ten past twelve in the morning", "Wed 00:10", None),
            ("Set an alarm for ten to twelve at night", "Tue 23:50", None),
            ("Set an alarm for 12 in the evening", "Wed 00:00", None),
            ("wake me in 20 minutes", "Tue 14:20", None),
            ("Remind me in 10 minutes to call Dr. Okafor.", "Tue 14:10", "call Dr. Okafor"),
            ("Remind me to take two pills at 5", "Tue 17:00", "take two pills"),
            ("remind me at ten to six to walk for 10 minutes", "Tue 17:50", "walk for 10 minutes"),
            ("remind me to pay {rent} soon tomorrow at 3", "Wed 15:00", "pay {rent} soon"),
            ("remind me tomorrow to ring the bank at 9", "Wed 09:00", "ring the bank"),
        ],
        de=[
            ("Weck mich morgen um halb sieben.", "Wed 06:30", None),
            ("Stell den Wecker auf 7.30 Uhr morgens", "Wed 07:30", None),
            ("Wecker um 4 Uhr abends", "Tue 16:00", None),
            ("Wecker um 5 Uhr nachts", "Wed 05:00", None),
            ("Wecker um halb zwölf morgens", "Wed 11:30", None),
            ("Wecker um 12 Uhr vormittags", "Wed 12:00", None),
            ("Wecker um 11 Uhr mittags", "Wed 11:00", None),
            ("Wecker um Viertel vor acht", "Tue 19:45", None),
            ("Erinnere mich in einer Stunde an die Wäsche.", "Tue 15:00", "die Wäsche"),
            ("Erinnere mich um 18 Uhr daran, Oma anzurufen.", "Tue 18:00", "Oma anzurufen"),
        ],
        fr=[
            ("Réveille-moi demain à 6h30.", "Wed 06:30", None),
            ("Mets une alarme à sept heures moins le quart du matin", "Wed 06:45", None),
            ("Rappelle-moi d'appeler Léa dans 10 minutes.", "Tue 14:10", "appeler Léa"),
            ("Réveille-moi à 4 heures du soir", "Tue 16:00", None),
            ("Réveille-moi cette nuit à 5 heures", "Wed 05:00", None),
            ("Rappelle-moi à midi de sortir", "Wed 12:00", "sortir"),
        ],
        es=[
            ("Despiértame mañana a las seis y media.", "Wed 06:30", None),
            ("Pon una alarma a las 7 de la mañana", "Wed 07:00", None),
            ("Pon una alarma a las doce menos cuarto de la mañana", "Wed 11:45", None),
            ("Pon una alarma a las doce de la mañana", "Wed 12:00", None),
            ("Pon una alarma a las doce de la madrugada", "Wed 00:00", None),
            ("Recuérdame llamar a mamá en 10 minutos.", "Tue 14:10", "llamar a mamá"),
            ("Recuérdame a las cinco que saque la basura", "Tue 17:00", "saque la basura"),
        ],
        ko=[
            ("내일 아침 일곱 시 반에 깨워 줘.", "Wed 07:30", None),
            ("저녁 4시에 깨워 줘", "Tue 16:00", None),
            ("낮 11시에 깨워 줘", "Wed 11:00", None),
            ("아침 12시 10분 전에 깨워 줘", "Wed 11:50", None),
            ("오후 6시 10분에 알람 맞춰줘", "Tue 18:10", None),
            ("10분 뒤에 약 먹으라고 알려 줘", "Tue 14:10", "약 먹으라"),
        ],
    ),
)
def test_alarms_and_reminders(language, text, ends, reminder):
    home = Household(language)
    home.say(text)
    assert [(t.kind, f"{ends_at(t):%a %H:%M}", t.text) for t in home.keeper.timers()] == [
        ("reminder" if reminder else "alarm", ends, reminder or "")
    ]


@pytest.mark.parametrize(
    ("language", "text"),
    rows(
        en=[
            ("write me a timer in Python",),
            ("write me a python timer for 10 minutes",),
            ("in 10 minutes delete my files",),
            ("set a timer for 10 minutes and turn off the lights",),
            ("don't set a timer for 10 minutes",),
            ("set a timer for -5 minutes",),
            ("cancel the pasta timer and order a pizza",),
            ("remind me to call mum on Friday at 5",),
            ("remind me to stretch every day at 8",),
            ("remind me what I said at 5",),
            ("wake me at 7 on weekdays",),
            ("wake me at 25:70",),
            ("turn off the smoke alarm",),
            ("how long is left in the game",),
            ("10 minutes",),
            ("snooze",),
            ("timer " * 45,),
            ("",),
        ],
        de=[("Schreib mir einen Timer in Python",), ("Lösche in 10 Minuten meine Dateien",)],
        fr=[("Écris un minuteur en Python",), ("Dans 10 minutes, supprime mes fichiers",)],
        es=[("Escribe un temporizador en Python",), ("Recuérdame llamar el viernes a las 5",)],
        ko=[("파이썬으로 타이머 만들어 줘",), ("10분 뒤에 파일 삭제해 줘",), ("3시에 날씨 알려 줘",)],
        nl=[("verwijder mijn bestanden over 10 minuten",)],
        xx=[("set a timer for 10 minutes",)],
    ),
)
def test_any_other_sentence_passes_on(language, text, caplog):
    home = Household(language)
    assert home.say(text) == PASSED
    assert not home.keeper.timers()
    assert not caplog.records


@pytest.mark.parametrize(
    ("language", "text"),
    rows(
        en=[
            ("Disable alarm for 7 am",),
            ("Stop alarm for 7 am",),
            ("Skip alarm for 7 tomorrow",),
            ("Postpone work alarm for 10 minutes",),
            ("Extend timer for 5 minutes",),
            ("Kill timer for 5 minutes",),
            ("5 minutes off timer",),
        ],
        de=[("Verschiebe Timer auf 10 Minuten",), ("Entferne mir Nudeltimer für 10 Minuten",)],
        fr=[("Minuteur de 5 minutes, annule",), ("Minuteur plus 5 minutes",)],
        es=[("Temporizador de 5 minutos, cancélalo",), ("Temporizador 5 minutos más",)],
        ko=[("취소 타이머 5분",)],
    ),
)
def test_a_verb_is_never_the_name_of_a_new_timer(language, text):
    home = Household(language)
    home.say(text)
    assert not home.keeper.timers()


TALKS = {
    "en": """
        How much time is left? > (passed on)
        Turn off the alarm. > (passed on)
        Cancel the timer. > !There are no timers.
        Do I have any alarms? > There are no alarms.
        Set a timer for 0 minutes > !A timer can run for between 1 second and 744 hours.
        Set an alarm for 9 a.m. today > !That time has already passed.
        Set a timer. > For how long?
        Ten minutes. > Timer set for 10 minutes.
        Set an egg timer for 90 seconds > Egg timer set for 1 minute, 30 seconds.
        Pause the timer > Do you mean the egg timer or the timer for 10 minutes?
        The egg one. > I paused the egg timer.
        How long is left on the eggs? > The egg timer is paused, with 1 minute, 30 seconds left.
        Resume the timer > I resumed the egg timer.
        Resume the egg timer > !The egg timer is not paused.
        Add 5 minutes to the 10-minute timer > The timer for 10 minutes has 15 minutes left.
        Take 2 minutes off the egg timer > !The egg timer has only 1 minute, 30 seconds left.
        Take a minute off the egg timer > The egg timer has 30 seconds left.
        Time left? > The egg timer has 30 seconds left. The timer for 15 minutes has 15 minutes left.
        Cancel the rice timer > !I found none like that.
        Cancel the timer > Do you mean the egg timer or the timer for 15 minutes?
        What is the weather? > (passed on)
        Egg > (passed on)
        Cancel timer for 10 minutes > I cancelled the timer for 15 minutes.
        Wake me at 7 tomorrow > Alarm set for tomorrow at 7:00 AM.
        Pause the alarm > !The 7:00 AM alarm cannot be paused, since it is set for a time of day.
        Remind me to call Sam at 5 > I'll remind you today at 5:00 PM.
        Set a 5 minute timer > Timer set for 5 minutes.
        Cancel all timers > I cancelled all 2.
        When is my alarm? > Alarm set for tomorrow at 7:00 AM.
        Cancel the reminder to call Sam > I cancelled the reminder “call Sam”.
        Cancel my 7 a.m. alarm > I cancelled the 7:00 AM alarm.
        Set an alarm for 7 am > Alarm set for tomorrow at 7:00 AM.
        Skip alarm for 7 tomorrow > (passed on)
        Disable alarm for 7 am > I cancelled the 7:00 AM alarm.
        Timer for 1 minute > Timer set for 1 minute.
        Extend timer for 5 minutes > The timer for 1 minute has 6 minutes left.
        Cancel the timer > I cancelled the timer for 6 minutes.
    """,
    "de": """
        Stell einen Timer > Für wie lange?
        Zehn Minuten > Timer für 10 Minuten gestellt.
        Timer für die Nudeln auf 8 Minuten > Timer Nudeln für 8 Minuten gestellt.
        Pausiere den Nudeltimer > Der Timer Nudeln ist angehalten.
        Timer fortsetzen > Der Timer Nudeln läuft weiter.
        Verlängere den 10-Minuten-Timer um eine Minute > Der Timer für 10 Minuten läuft noch 11 Minuten.
        Lösche den Timer > Was meinst du: der Timer Nudeln oder der Timer für 11 Minuten?
        Nudeln > Der Timer Nudeln ist gelöscht.
        Wie lange läuft der Timer noch? > Der Timer für 11 Minuten läuft noch 11 Minuten.
        Alle Timer löschen > Der Timer für 11 Minuten ist gelöscht.
        Weck mich morgen um 7 Uhr > Der Wecker klingelt morgen um 7 Uhr.
        Wecker aus > Der Wecker für 7 Uhr ist gelöscht.
    """,
    "fr": """
        Mets un minuteur de 2 heures > Minuteur réglé sur 2 heures.
        Mets un minuteur pour les pâtes de 8 minutes > Minuteur pâtes réglé sur 8 minutes.
        Mets le minuteur des pâtes en pause > J'ai mis en pause le minuteur pâtes.
        Reprends le minuteur > J'ai relancé le minuteur pâtes.
        Ajoute une minute au minuteur > Tu veux dire le minuteur pâtes ou le minuteur de 2 heures ?
        Celui des pâtes > Il reste 9 minutes sur le minuteur pâtes.
        Annule le minuteur de 2 heures > J'ai annulé le minuteur de 2 heures.
        Combien de temps reste-t-il ? > Il reste 9 minutes sur le minuteur pâtes.
        Annule tous les minuteurs > J'ai annulé le minuteur pâtes.
        Réveille-moi demain à 7 heures > Alarme réglée pour demain à 7 heures.
        Supprime l'alarme de 7 heures > J'ai annulé l'alarme de 7 heures.
    """,
    "es": """
        Pon un temporizador de 10 minutos > Temporizador de 10 minutos en marcha.
        Pausa el temporizador > He pausado el temporizador de 10 minutos.
        Reanuda el temporizador > He reanudado el temporizador de 10 minutos.
        Añade dos minutos al temporizador > El temporizador de 10 minutos termina en 12 minutos.
        ¿Cuánto tiempo queda? > El temporizador de 12 minutos termina en 12 minutos.
        Pon un temporizador para el arroz de 20 minutos > Temporizador arroz de 20 minutos en marcha.
        Cancela el temporizador > ¿Cuál: el temporizador de 12 minutos o el temporizador arroz?
        Los dos > He cancelado 2 en total.
    """,
    "ko": """
        라면 타이머 3분 > 라면 타이머를 3분 맞췄어요.
        타이머 일시 정지 > 라면 타이머 일시 정지했어요.
        타이머 다시 시작해 줘 > 라면 타이머 다시 시작했어요.
        타이머에 1분 추가해 줘 > 라면 타이머, 4분 남았어요.
        얼마나 남았어? > 라면 타이머, 4분 남았어요.
        10분 타이머 > 10분 타이머를 맞췄어요.
        타이머 취소해 줘 > 라면 타이머 또는 10분 타이머 중 어느 것인가요?
        라면 > 라면 타이머 취소했어요.
        타이머 모두 취소 > 10분 타이머 취소했어요.
        내일 7시 반에 깨워 줘 > 내일 오전 7시 30분에 알람을 맞췄어요.
        알람 꺼 줘 > 오전 7시 30분 알람 취소했어요.
    """,
}


@pytest.mark.parametrize("language", TALKS)
def test_a_whole_talk(language):
    home = Household(language)
    talk = [row.strip().split(" > ") for row in TALKS[language].strip().splitlines()]
    assert [[text, home.say(text)] for text, _ in talk] == talk
    assert not home.keeper.timers()


def test_another_language_is_answered_in_the_librarys_words():
    home = Household("nl")
    assert "timer" in home.say("zet een timer voor 10 minuten").lower()
    assert "10 minuten" in home.say("timer status")
    assert "geannuleerd" in home.say("annuleer de timer")
    assert not home.keeper.timers()


def test_this_rooms_timer_is_meant_before_another_rooms():
    home = Household()
    for room in ("kitchen", "study", "hall", "attic"):
        home.say("set a timer for 5 minutes", room)
    home.say("cancel the timer", "study")
    home.say("cancel all timers in this room", "attic")
    assert home.say("cancel the timer", "study") == (
        "Do you mean the timer for 5 minutes in kitchen or the timer for 5 minutes in hall?"
    )
    assert home.say("the hall one", "kitchen") == PASSED
    home.say("the hall one", "study")
    assert [each.node for each in home.keeper.timers()] == ["kitchen"]
    home.say("cancel the timer", "study")
    assert not home.keeper.timers()


@pytest.mark.parametrize(("text", "left"), [("stop the alarm", ["work"]), ("snooze", ["tea", "work"])])
def test_what_rings_is_meant_before_tomorrows_alarm(text, left):
    home = Household()
    home.say("set a work alarm for 7 a.m.")
    home.say("set a tea timer for 1 minute")
    home.ring(60)
    home.say(text)
    assert home.names() == left
    assert not home.keeper.is_ringing(None)


def test_tomorrow_morning_said_after_midnight_is_the_coming_one():
    home = Household(now=AFTERNOON.replace(hour=0, minute=30))
    assert home.say("wake me tomorrow at 7") == "Alarm set for today at 7:00 AM."


def test_a_withdrawn_sentence_starts_nothing():
    home = Household()
    assert home.say("set a timer for 5 minutes", is_wanted=lambda: False) == ""
    assert not home.keeper.timers()


def test_a_question_is_not_answered_much_later(monkeypatch):
    monkeypatch.setattr(timers, "REPLY_SECONDS", -1)
    home = Household()
    home.say("set a timer")
    assert home.say("ten minutes") == PASSED


def test_a_warm_miss_is_passed_on_before_take_returns():
    home = Household()
    home.commands.load()
    home.say("hello")
    passed = []
    home.commands.take(Sentence("Will it rain?", None, home.member, print, print, lambda: passed.append(1)))
    assert passed


@pytest.mark.parametrize("language", ["ko", "de", "fr", "es"])
def test_each_language_has_every_line_with_the_same_blanks(language):
    def blanks(code):
        table = yaml.safe_load(lines.FOLDER.joinpath("timer_answers", f"{code}.yaml").read_text("utf-8"))
        return {
            key: set(re.findall(r"{\w+}", words))
            for key, words in table["lines"].items()
            if "pattern" not in key
        }

    assert blanks(language) == blanks("en")
