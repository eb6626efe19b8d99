"""`face.https`: the certificate, the link and its QR code, the kiosk and the doctor."""

import os
import shutil
import socket
import ssl
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pytest
import segno
import trustme
from cryptography import x509

from embody_mqtt.config import Config, state_folder
from embody_mqtt.doctor.face import probe
from embody_mqtt.doctor.findings import Level, Setup
from embody_mqtt.errors import ConfigError
from embody_mqtt.relay.certificate import certificate_path, keep_certificate, key_pin
from embody_mqtt.relay.kiosk import Kiosk
from embody_mqtt.relay.server import Server
from tests.peers.waiting import wait_until

WIFI = "192.168.1.20"


def configured(**face):
    return Config.model_validate({"face": {"port": 0, "https": True, "host": "0.0.0.0", **face}})


@pytest.fixture(autouse=True)
def interfaces(monkeypatch):
    """A stand-in for the network cards. Nothing connects to these addresses."""
    cards = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "eth0": "10.0.0.9",
        "eth1": "169.254.3.3",
        "wlan0": WIFI,
    }
    monkeypatch.setattr(
        "psutil.net_if_addrs",
        lambda: {
            name: [SimpleNamespace(family=socket.AF_INET, address=each)] for name, each in cards.items()
        },
    )
    monkeypatch.setattr(
        "psutil.net_if_stats", lambda: {name: SimpleNamespace(isup=name != "eth0") for name in cards}
    )
    monkeypatch.setattr("socket.gethostname", lambda: "Hub")
    return cards


def shake_hands(server, name, trust):
    with socket.create_connection(("127.0.0.1", httpx.URL(server.link).port)) as plain:
        trust.wrap_socket(plain, server_hostname=name).close()


def test_the_certificate_is_private_valid_for_this_machine_and_within_apples_rules():
    with Server(configured(allowed_hosts="Face.example:8830")) as server:
        assert server.link.startswith(f"https://{WIFI}:")
        trust = ssl.create_default_context(cafile=certificate_path())
        for name in (WIFI, "172.17.0.1", "hub", "hub.local", "localhost", "127.0.0.1", "face.example"):
            shake_hands(server, name, trust)
        with pytest.raises(ssl.SSLCertVerificationError):
            shake_hands(server, "other.example", trust)
    assert certificate_path().stat().st_mode & 0o777 == 0o600
    made = x509.load_pem_x509_certificate(certificate_path().read_bytes())
    assert made.not_valid_after_utc - made.not_valid_before_utc <= timedelta(days=825)
    assert x509.OID_SERVER_AUTH in made.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value
    assert not made.extensions.get_extension_for_class(x509.BasicConstraints).value.ca


def test_it_is_kept_until_the_address_changes_or_its_end_is_near(interfaces):
    face = configured().face
    first, pin = keep_certificate(face).read_text(), key_pin(face)
    interfaces["docker0"] = "172.18.0.1"
    assert keep_certificate(face).read_text() == first
    # The body may start before the Wi-Fi is there.
    del interfaces["wlan0"], interfaces["docker0"]
    assert keep_certificate(face).read_text() == first
    interfaces["wlan0"] = "192.168.1.21"
    assert (second := keep_certificate(face).read_text()) != first
    assert keep_certificate(face, datetime.now(UTC) + timedelta(days=600)).read_text() == second
    assert keep_certificate(face, datetime.now(UTC) + timedelta(days=800)).read_text() != second
    assert key_pin(face) == pin


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: "",
        lambda text: text[:-200],
        lambda text: text[text.index("-----BEGIN CERT") :],
        lambda text: text[:-50] + text[-50:-40].swapcase() + text[-40:],
        lambda text: trustme.CA().private_key_pem.bytes().decode() + text[text.index("-----BEGIN CERT") :],
    ],
)
def test_a_damaged_one_is_made_again(spoil, caplog):
    path = keep_certificate(configured().face)
    path.write_text(spoil(path.read_text()))
    with Server(configured()) as server:
        shake_hands(server, WIFI, ssl.create_default_context(cafile=path))
    assert "new certificate" in caplog.text


def test_a_key_that_others_could_read_is_replaced():
    face = configured().face
    keep_certificate(face).chmod(0o644)
    pin = key_pin(face)
    assert keep_certificate(face).stat().st_mode & 0o777 == 0o600 and key_pin(face) != pin


@pytest.mark.parametrize("name", ["Ann's Pi+5.local", "거실", "x" * 70, ""])
def test_any_host_name_will_do(monkeypatch, name):
    monkeypatch.setattr("socket.gethostname", lambda: name)
    with Server(configured()) as server:
        shake_hands(server, WIFI, ssl.create_default_context(cafile=certificate_path()))


def test_a_folder_that_cannot_be_written_is_named():
    state_folder().parent.mkdir(parents=True)
    state_folder().write_text("nothing can be written under a file")
    with pytest.raises(ConfigError, match=r"face-certificate\.pem: cannot write"):
        Server(configured(host="127.0.0.1"))


def test_the_users_own_certificate_wins(tmp_path):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    authority.issue_cert("mine.example").private_key_and_cert_chain_pem.write_to_path(tmp_path / "mine.pem")
    with Server(configured(cert_file=tmp_path / "mine.pem")) as server:
        shake_hands(server, "mine.example", trust)
    assert not certificate_path().exists()


def test_the_qr_code_is_the_link_and_only_for_other_devices():
    with Server(configured()) as server:
        lines, matrix = server.qr_code().splitlines(), segno.make_qr(server.link, error="L").matrix
    # Each character is two modules, and a dark one is left blank.
    rows = [[int(each in dark) for each in line] for line in lines for dark in (" ▄", " ▀")]
    assert [row[2:-2] for row in rows[2 : 2 + len(matrix)]] == [list(row) for row in matrix]
    assert len(lines) <= 24 and len(lines[0]) <= 80
    assert Server(configured(host="127.0.0.1")).qr_code() is None
    assert Server(configured(token="x" * 4000)).qr_code() is None


def test_a_plain_face_loads_none_of_it():
    script = """
import sys
from embody_mqtt.config import Config
from embody_mqtt.relay import kiosk, server
ours = server.Server(Config())
assert ours.link.startswith("http://127.0.0.1") and not ours.qr_code()
assert not {"cryptography", "psutil", "segno"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
def test_the_kiosk_opens_the_face_with_no_warning(tmp_path, monkeypatch):
    real = shutil.which("chromium") or shutil.which("chromium-browser")
    (tmp_path / "chromium").write_text(f'#!/bin/sh\nexec {real} --headless --no-sandbox "$@"\n')
    (tmp_path / "chromium").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    asked = []

    def app(environ, start_response):
        asked.append(environ["PATH_INFO"])
        start_response("200 OK", [("Content-Type", "text/html")])
        return [b"<script>navigator.mediaDevices && fetch('/may-have-a-microphone')</script>"]

    with Server(configured()) as server:
        server.complete(app)
        kiosk = {"user_data_dir": tmp_path / "profile"}
        with Kiosk(configured(port=httpx.URL(server.link).port, kiosk=kiosk)):
            wait_until(lambda: "/may-have-a-microphone" in asked, 60)


def test_the_doctor_knows_our_https_and_says_what_tablets_lack():
    def findings(**face):
        return list(probe(Setup(configured(**face))))

    with Server(configured()) as server:
        served, tablets = findings(port=httpx.URL(server.link).port)
    assert "served on" in served.text and served.level is tablets.level is Level.OK
    assert "face.https: true" in findings(https=False)[-1].cure
    assert "face.host: 0.0.0.0" in findings(host="127.0.0.1")[-1].cure
    assert len(findings(host="127.0.0.1", https=False)) == 1
