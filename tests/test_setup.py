"""`embody setup`. It looks only at ports that the test has taken, and zeroconf stays on loopback."""

import errno
import getpass
import os
import pty
import signal
import socket
import subprocess
import sys
import termios
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from zeroconf import ServiceInfo, Zeroconf

from embody_mqtt.agent.trust import why_no_asks
from embody_mqtt.app import setup as steps
from embody_mqtt.app.installs import plan_no_home_assistant
from embody_mqtt.config import default_config_path, load_config
from embody_mqtt.config.starter import STARTER
from embody_mqtt.errors import ConfigError
from embody_mqtt.install.hermes_home import HermesHome
from embody_mqtt.setup import config_file, finding, speaking
from embody_mqtt.setup.broker import choose_broker
from embody_mqtt.setup.config_file import ConfigFile
from embody_mqtt.setup.dialogue import Dialogue
from embody_mqtt.setup.tablet import offer_tablet
from tests.peers import hermes as hermes_peer
from tests.peers.brokers import Broker, free_port
from tests.peers.embody import refusal
from tests.peers.listening_node import clip
from tests.peers.scripted_model import REPLY
from tests.peers.sound import RATE, SoundServer

REQUEST = Path(__file__).parent / "data" / "commands" / "what's the weather like in New York.wav"


class Person(Dialogue):
    """Gives these answers in turn, and then takes the defaults."""

    def __init__(self, *answers, is_interactive=True):
        super().__init__()
        self.answers, self.is_interactive, self.shown = list(answers), is_interactive, ""

    def tell(self, text):
        self.shown += text + "\n"

    draw = tell

    def _answer(self, question, default):
        self.tell(question)
        return self.answers.pop(0) if self.answers else default

    def confirm(self, question, *, default):
        return self._answer(question, default)

    def choose(self, question, options):
        return self._answer("\n".join([question, *options]), 0)

    def ask(self, question, default="", *, is_secret=False):
        return self._answer(question, default)


@pytest.fixture
def hermes_home(tmp_path, monkeypatch):
    """With no sound, since the test with the real Hermes covers that."""
    monkeypatch.setattr(steps, "why_no_voice", lambda _: "install the extra `voice`")
    monkeypatch.setenv("HERMES_HOME", str(folder := tmp_path / "hermes"))
    folder.mkdir()
    (folder / "config.yaml").write_text("model: x\n")
    return HermesHome.find()


def write(text, path=None):
    path = path or default_config_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def yes(path=None):
    steps.set_up(nobody := Person(is_interactive=False), path, None)
    return nobody


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", [None, "named.yaml"])
def test_yes_connects_hermes_opens_nothing_and_can_be_repeated(hermes_home, tmp_path, monkeypatch, name):
    monkeypatch.setattr(steps, "look_around", lambda _: pytest.fail("it searched the network"))
    path = name and tmp_path / name
    left = " ".join(yes(path).left)
    config, theirs = load_config(path), load_config(hermes_home.plugin_config if name else None)
    assert config.wakeword.enabled and config.persona.wake_word == theirs.persona.wake_word == "hey jarvis"
    assert hermes_home.enables() and theirs.mqtt.embedded and why_no_asks(theirs) is None
    assert config.face.host == "127.0.0.1" and not config.wyoming.enabled
    assert "extra `voice`" in left and "hermes gateway run" in left
    text = (path or default_config_path()).read_text()
    assert [line for line in text.splitlines() if line in STARTER.splitlines() and line] == [
        line for line in STARTER.splitlines() if line
    ]
    before = files_in(tmp_path)
    assert not any("systemd" in str(each) for each in before)
    yes(path)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    ("typed", "phrase", "is_on"),
    [
        ("\ufeff# Mine\r\nleds:\r\n  states:\r\n    idle:\r\n      color: #112233\r\n", "hey jarvis", True),
        ("# Mine\npersona: {wake_word: okay nabu}\n", "okay nabu", True),
        ("# Mine\nwakeword:\n  enabled: off\n", "hey assistant", False),
        ("# Mine\nwakeword:\n  enabled: yes\n", "hey assistant", True),
        ("# Mine", "hey jarvis", True),
    ],
)
def test_the_users_settings_and_comments_stay(hermes_home, typed, phrase, is_on):
    hermes_home.config.unlink()
    hermes_home.path.rmdir()
    path = write(typed)
    palette = load_config().palette()
    assert "No agent answers" in " ".join(yes().left)
    config = load_config()
    assert (config.persona.wake_word, config.wakeword.enabled, config.palette()) == (phrase, is_on, palette)
    assert "# Mine" in path.read_text()
    assert typed.encode() in files_in(path.parent).values()


def test_a_bad_file_stops_it_before_any_change(hermes_home):
    path = write("wakewrd: {}\n")
    with pytest.raises(ConfigError, match="did you mean wakeword"):
        yes()
    assert path.read_text() == "wakewrd: {}\n" and not hermes_home.has_plugin()


def test_without_a_terminal_it_names_yes():
    assert "embody setup --yes" in refusal("setup")


def test_it_moves_only_to_a_broker_on_which_the_agent_takes_asks(mosquitto, tmp_path):
    file = ConfigFile(None)
    choose_broker(person := Person(True, "made", "up"), file, mosquitto.url)
    assert "lets in clients with no login" in person.shown and file.load().mqtt.embedded

    (folder := tmp_path / "guarded").mkdir()
    subprocess.run(["mosquitto_passwd", "-b", "-c", folder / "logins", "embody", "a #1: b"], check=True)
    with Broker.mosquitto(folder, f"user {getpass.getuser()}\npassword_file {folder}/logins") as guarded:
        file.path.chmod(0o644)
        choose_broker(person := Person(True, "embody", "bad", True, "embody", "a #1: b"), file, guarded.url)
    assert "refused the login" in person.shown and "a #1: b" not in person.shown
    assert file.load().mqtt.endpoint.password == "a #1: b" and file.path.stat().st_mode & 0o777 == 0o600

    write(f"mqtt: {{url: '{mosquitto.url}'}}")
    choose_broker(person := Person(), file, None)
    assert "takes no asks" in person.left[0]


@pytest.mark.parametrize(
    ("typed", "inherited", "written", "told"),
    [
        ("", "edge", "piper", "The voice is piper, which speaks on this machine"),
        (
            "",
            "elevenlabs",
            None,
            "The voice is elevenlabs, which sends the text that it speaks to ElevenLabs",
        ),
        ("voice: {language: ko}", None, None, "The voice is system"),
        ("voice: {language: ko}", None, None, "If a Hermes joins later, the body takes its voice"),
        ("voice: {provider: edge}", None, "edge", "The voice is edge, which sends the text"),
        ("voice: {voice_id: en-GB-RyanNeural}", "edge", None, "The voice is edge, which sends the text"),
    ],
)
def test_it_says_where_the_voice_sends_its_text(typed, inherited, written, told):
    write(typed)
    speaking.choose_voice(person := Person(is_interactive=False), ConfigFile(None), inherited)
    assert load_config().voice.provider == written and told in person.shown


@pytest.mark.parametrize(
    ("typed", "inherited", "answer", "chosen"),
    [("", "edge", 1, "edge"), ("voice: {language: ko}", None, 0, "system")],
)
def test_a_repeat_keeps_the_voice_that_a_person_chose(typed, inherited, answer, chosen):
    write(typed)
    speaking.choose_voice(Person(answer), ConfigFile(None), inherited)
    speaking.choose_voice(Person(is_interactive=False), ConfigFile(None), "edge")
    assert load_config().voice.provider == chosen


def test_a_file_that_cannot_be_saved_stops_no_step(hermes_home, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    write("# Mine")
    monkeypatch.setattr(config_file, "write_atomically", refuse)
    left = " ".join(yes().left)
    assert "Could not turn the wake word on" in left and "Start the body" in left


def test_a_tablet_gets_https_a_token_and_a_code():
    file = ConfigFile(None)
    offer_tablet(Person(), file)
    assert file.path.read_text() == STARTER
    offer_tablet(person := Person(True, "living room"), file)
    assert (file.load().face.host, file.load().face.https) == ("0.0.0.0", True)
    assert all(each in person.shown for each in ("█", "https://", ":8830/?token=", "&room=living+room"))


def test_the_service_is_installed_only_when_asked_for(hermes_home, tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "look_around", lambda _: finding.Found())
    # No service manager is on it, so only the file is written.
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("HOME", str(tmp_path))
    steps.set_up(Person(), None, None)
    before = files_in(tmp_path)
    assert not any(path.suffix in (".service", ".plist") for path in before)
    steps.set_up(person := Person(False, False, True), None, None)
    (unit,) = files_in(tmp_path).keys() - before.keys()
    assert "embody_mqtt" in unit.read_text() and "hermes gateway install" in " ".join(person.left)


def test_it_finds_what_listens_here_and_what_is_announced(mosquitto, monkeypatch):
    monkeypatch.setattr(finding, "HOME_SERVICE", kind := "_setup-test._tcp.local.")
    monkeypatch.setattr(finding, "BROKER_SERVICE", "_setup-none._tcp.local.")
    home = ServiceInfo(kind, f"home-{os.getpid()}.{kind}", 8123, addresses=[socket.inet_aton("127.0.0.9")])
    search = finding.Search(mosquitto.port, free_port(), ["127.0.0.1"], seconds=1.5)
    with Zeroconf(interfaces=["127.0.0.1"]) as zeroconf:
        zeroconf.register_service(home, cooperating_responders=True)
        wanted = (f"mqtt://127.0.0.1:{mosquitto.port}", "http://127.0.0.9:8123")
        assert any(finding.look_around(search) == wanted for _ in range(10))


def test_a_wake_word_from_hermes_embodiment_is_kept(hermes_home):
    write("plugins: {enabled: [embody]}\n", hermes_home.config)
    write("name: embody\n", hermes_home.plugin("embody") / "plugin.yaml")
    write("persona: {wake_word: hey minnie}\n", hermes_home.plugin("embody") / "config.yaml")
    yes()
    assert load_config().persona.wake_word == "hey minnie" and load_config().wakeword.enabled
    assert hermes_home.enables() and not hermes_home.enables("embody")


@pytest.mark.slow
@pytest.mark.xdist_group("home-assistant")
def test_it_offers_the_home_assistant_that_it_found(hermes_home, home, monkeypatch):
    monkeypatch.setattr(steps, "look_around", lambda _: finding.Found(None, home.ha.url))
    url, port = home.url("embody"), free_port()
    write(f"mqtt: {{url: '{url}'}}\nwyoming: {{port: {port}}}\nwakeword: {{enabled: on}}\n")
    before = home.ha.ws("config_entries/get", domain="wyoming")
    person = Person(False, True, home.ha.url, "wrong", True, home.ha.url, home.ha.token)
    try:
        steps.set_up(person, None, None)
        assert f"Found Home Assistant at {home.ha.url}" in person.shown and "Try again?" in person.shown
        assert len(home.ha.ws("config_entries/get", domain="wyoming")) == len(before) + 1
        assert load_config().wyoming.enabled and home.ha.token not in person.shown
        left = " ".join(person.left)
        assert "as the assistant of each satellite" in left and "Home Assistant is not set up" not in left
    finally:
        with plan_no_home_assistant(None) as plan:
            person.carry_out(plan)


@contextmanager
def in_a_terminal(env, broker_port, *arguments):
    """The real command, with the built-in broker and the search moved to ports of ours."""
    code = (
        "import embody_mqtt.config.mqtt as mqtt, embody_mqtt.app.setup as setup, embody_mqtt.cli as cli\n"
        f"mqtt.EMBEDDED_PORT = {broker_port}\n"
        f"setup.SEARCH = setup.Search({free_port()}, {free_port()}, ['127.0.0.1'], 0)\n"
        "cli.main()"
    )
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 400))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen([sys.executable, "-c", code, *arguments], env=env, **streams)
    os.close(theirs)
    terminal = hermes_peer.Running(process, ours)
    try:
        yield terminal
    finally:
        terminal.stop()


def test_an_interruption_keeps_what_was_done():
    with in_a_terminal({**os.environ, "PATH": ""}, free_port(), "setup") as terminal:
        terminal.wait_until(lambda: terminal.output.endswith("]: "), "a question")
        terminal.process.send_signal(signal.SIGINT)
        terminal.wait_for("run `embody setup` again to go on")
        assert terminal.process.wait(30) == 130 and "Traceback" not in terminal.output
    assert default_config_path().read_text() == STARTER


@pytest.mark.slow
@pytest.mark.aloud
def test_from_nothing_to_a_spoken_answer_from_hermes(tmp_path):
    from faster_whisper import decode_audio

    port = free_port()
    write(f"face: {{port: {free_port()}}}\n")
    with SoundServer() as sound, hermes_peer.Hermes(tmp_path, None) as hermes:
        env = {**os.environ, **hermes.env, **sound.env, "HERMES_HOME": str(hermes.home)}
        env.pop("PYTHONPATH", None)  # Hermes would load the checkout in place of the plugin's copy.
        env["PATH"] = f"{hermes.program.parent}:{os.defpath}"
        # Our own downloads need the way out that Hermes is denied.
        prepare = load_config()
        steps.fetch_models(Person(), prepare)
        speaking.FallbackTts(prepare.voice, print, lambda: None).load()
        hiss = ["pacat", "--device=room", "--volume=3000", "--raw", "/dev/urandom"]
        hermes.enter_context(noise := subprocess.Popen(hiss, env=env))
        hermes.callback(noise.kill)
        with in_a_terminal(env, port, "setup") as terminal:

            def answer(question):
                terminal.wait_until(lambda: terminal.output.partition(question)[2].endswith("]: "), question)
                terminal.press("\n")

            for question in ("Connect it?", "wake on", "Which voice?", "Did you hear", "Add the body"):
                answer(question)
            # The plugin's copy of the built-in broker's port moves with ours.
            (copy,) = Path(hermes.home, "plugins").rglob("embody_mqtt/config/mqtt.py")
            copy.write_text(copy.read_text().replace("18830", str(port)))
            for question in ("Use a tablet", "Start the body", "Try a spoken", "Hermes has not joined"):
                answer(question)
            terminal.wait_for('Now say "hey jarvis"')
            with sound.recording() as speaker:
                pause = np.zeros(RATE, np.float32)
                request = np.asarray(decode_audio(str(REQUEST)))
                words = np.concatenate([pause, clip("hey_jarvis"), pause[: RATE // 8], request, pause])
                for tries in range(1, 4):  # A busy machine drops sound, and a person would repeat it.
                    sound.say(words)
                    terminal.wait_until(
                        lambda n=tries: (
                            "You said" in terminal.output or terminal.output.count("Try again?") == n
                        ),
                        "an outcome",
                    )
                    if "You said" in terminal.output:
                        break
                    terminal.press("\n")
                terminal.wait_for("What is left")
            assert terminal.process.wait(30) == 0
        assert REPLY in terminal.output and "[home]" in hermes.stored, terminal.output
        assert len(speaker.loud_times()) > 200
        assert "Could not" not in terminal.output and load_config().voice.provider == "piper"
