"""A login counts only on a broker that refuses a client with none. On real Mosquitto."""

import getpass
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

import embody_mqtt
from embody_mqtt.bus import link
from embody_mqtt.bus.asking import Asker
from embody_mqtt.bus.client import Client
from embody_mqtt.bus.strangers import admits_strangers
from embody_mqtt.doctor import broker as broker_doctor
from embody_mqtt.doctor.findings import Setup
from embody_mqtt.doctor.hermes import _check_trust
from embody_mqtt.protocol.commands import Answer, Ask, SetMood
from embody_mqtt.protocol.report import Report
from tests.peers.brokers import Broker
from tests.peers.members import agent, config_for, member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

KEY = "agent.trust_anonymous_broker"


def url_of(broker):
    return broker.url.replace("://", "://someone:anything@")


def guarded(folder, more=""):
    passwords = folder / "passwords"
    passwords.write_text("someone:anything\n")
    subprocess.run(["mosquitto_passwd", "-U", passwords], check=True, capture_output=True)
    settings = f"user {getpass.getuser()}\npassword_file {passwords}\nallow_anonymous false\n{more}"
    return Broker.mosquitto(folder, settings)


def reconfigure(broker, old, new):
    conf = Path(broker.argv[-1])
    conf.write_text(conf.read_text().replace(old, new))


def answer(config):
    with Client(config) as client:
        asker = Asker(client)
        wait_until(lambda: client.roll_call().snapshot)
        return "".join(piece.error or piece.text for piece in asker.ask(Ask(text="hi")))


@contextmanager
def wary_agent(broker):
    with agent(SimpleNamespace(url=url_of(broker)), trust_anonymous_broker=False, allow_approve=True) as ours:
        yield ours


def test_a_made_up_login_lets_nobody_ask_unless_the_broker_is_trusted(mosquitto):
    config = config_for(url_of(mosquitto))
    with embody_mqtt.Agent(str.upper, config=config) as ours:
        assert answer(config) == ours.why_no_asks()
        assert "lets in clients with no login" in ours.why_no_asks() and KEY in ours.why_no_asks()
    with embody_mqtt.Agent(str.upper, config=config_for(url_of(mosquitto), agent={KEY[6:]: True})):
        assert answer(config) == "HI"


def test_with_a_real_login_the_very_first_report_offers_asks(tmp_path):
    with guarded(tmp_path) as broker:
        config, reports = config_for(url_of(broker)), []
        with Client(config) as client:
            client.on_message("members/+", Report, lambda _, report: reports.append(report))
            with embody_mqtt.Agent(str.upper, config=config):
                assert answer(config) == "HI"
                assert {(each.abilities, each.refusal) for each in reports} == {(("ask",), None)}


def test_every_reconnect_checks_again_and_a_pending_approval_follows(tmp_path):
    def restart(old, new):
        broker.kill()
        reconfigure(broker, f"anonymous {old}", f"anonymous {new}")
        broker.start()

    def showing(kind):
        snapshot = ours.member.snapshot
        return snapshot and snapshot.question and snapshot.question.kind == kind and snapshot.question

    with guarded(tmp_path) as broker, wary_agent(broker) as ours:
        given, config = [], ours.member.config
        ours.call(lambda: ours.questions.approval("rm x", given.append, 600))
        approve = Answer(id=wait_until(lambda: showing("approval")).id, choice="approve")

        restart("false", "true")
        assert KEY in wait_until(lambda: showing("notice"), 30).text
        with Client(config_for(broker.url)) as stranger:
            stranger.send(approve)
            stranger.send(SetMood(mood="sad"))
        wait_until(lambda: ours.member.snapshot.mood == "sad")
        assert KEY in answer(config) and not given

        restart("true", "false")
        wait_until(lambda: showing("approval"), 30)
        with Client(config) as owner:
            owner.send(approve)
        assert wait_until(lambda: given) == ["approve"]


def test_a_forged_report_does_not_open_the_desk(mosquitto):
    with wary_agent(mosquitto) as ours, Spy(mosquitto.port) as spy:
        forged = Report(kind="agent", rank=1, state="idle", ready=True, abilities=("ask",))
        spy.send(f"members/{ours.member.id}", forged.encode())
        assert KEY in spy.answer(spy.ask("hi"))["error"] and ours.started.empty()


def test_a_broker_that_is_too_full_to_tell_is_not_trusted_until_it_does(tmp_path, monkeypatch):
    monkeypatch.setattr(link, "REFUSED_BACK_OFF_SECONDS", 0.1)
    with guarded(tmp_path, "max_connections 2") as broker:
        other = member(url_of(broker)).start()
        other.wait_connected()
        with wary_agent(broker) as ours:
            own = wait_until(lambda: ours.member.roster.live.get(ours.member.id))
            assert not own.abilities and "has not shown" in own.refusal and KEY in own.refusal
            other.stop()
            wait_until(lambda: ours.member.roster.best("ask"))


def test_a_frozen_broker_proves_nothing(mosquitto):
    mosquitto.process.send_signal(signal.SIGSTOP)
    assert admits_strangers(config_for(url_of(mosquitto)).mqtt) is None


@pytest.mark.parametrize("is_required", [True, False])
def test_a_certificate_counts_only_where_one_is_required(tmp_path, is_required):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    settings = (
        f"user {getpass.getuser()}\nallow_anonymous true\ncafile {cert}\ncertfile {cert}\nkeyfile {key}\n"
        f"require_certificate {str(is_required).lower()}"
    )
    with Broker.mosquitto(tmp_path, settings) as broker:
        files = {"ca_file": str(cert), "cert_file": str(cert), "key_file": str(key)}
        mqtt = config_for(broker.url.replace("mqtt", "mqtts"), mqtt=files).mqtt
        assert {admits_strangers(mqtt) for _ in range(5)} == {not is_required}


def test_the_doctor_tells_the_two_brokers_apart(mosquitto, tmp_path):
    def findings(broker):
        config = config_for(url_of(broker))
        with member(url_of(broker)):
            (strangers,) = (each for each in broker_doctor.probe(Setup(config)) if "no login" in each.text)
        return strangers, _check_trust(config, tmp_path)

    strangers, plugin = findings(mosquitto)
    assert (strangers.level, plugin.level) == ("advice", "advice")
    assert KEY in strangers.cure and KEY in plugin.text
    with guarded(tmp_path) as broker:
        assert [each.level for each in findings(broker)] == ["ok", "ok"]
