"""The certificate that `face.https` makes and keeps.

It signs itself and is no authority, so a device that trusts it trusts nothing else by it.
"""

import logging
import re
import socket
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from embody_mqtt.config import state_folder
from embody_mqtt.config.face import Face
from embody_mqtt.relay.addresses import own_addresses, reachable_host
from embody_mqtt.relay.guard import address, is_loopback, name_in
from embody_mqtt.safe_write import write_atomically

log = logging.getLogger(__name__)

# Apple's systems refuse more than 825 days.
_LIFE = timedelta(days=820)
# It is renewed only at a start, and a body may run for months.
_RENEW_BEFORE = timedelta(days=120)
# For a tablet whose clock is behind.
_BACKDATED = timedelta(days=2)
_PEM = serialization.Encoding.PEM
_DAMAGED = (
    *(OSError, ValueError, TypeError),
    *(InvalidSignature, UnsupportedAlgorithm, x509.InvalidVersion, x509.ExtensionNotFound),
)


def certificate_path() -> Path:
    """One file holds the key too, so that no crash can leave a pair that does not match."""
    return state_folder() / "face-certificate.pem"


def keep_certificate(face: Face, now: datetime | None = None) -> Path:
    """Every device must accept a new one again, so a sound one stays. Raises ConfigError."""
    path, now = certificate_path(), now or datetime.now(UTC)
    needed = _names(face)
    key = _private_key(path)
    if not key or not _is_sound(path, key, needed, now):
        if path.exists():
            log.warning("the face has a new certificate, which each browser asks you to accept once more")
        # A kiosk that is open knows us by the key.
        key = key or ec.generate_private_key(ec.SECP256R1())
        others = [] if is_loopback(face.host) else own_addresses()
        certificate = _signed(key, needed | _as_names(others), now)
        secret = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        write_atomically(path, (secret + certificate.public_bytes(_PEM)).decode(), 0o600)
    return path


def key_pin(face: Face) -> str | None:
    """The served certificate's key, as Chromium names one. None if the file cannot be read."""
    with suppress(*_DAMAGED):
        key = x509.load_pem_x509_certificate((face.cert_file or certificate_path()).read_bytes()).public_key()
        info = key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
        return b64encode(sha256(info).digest()).decode()
    return None


def _names(face: Face) -> set[x509.GeneralName]:
    """Without the machine's lesser addresses, which come and go with containers and tunnels."""
    machine = socket.gethostname()
    own = ["localhost", "127.0.0.1", "::1", machine, f"{machine.partition('.')[0]}.local"]
    return _as_names([*own, reachable_host(face.host), *map(name_in, face.allowed_hosts)])


def _as_names(hosts: list[str]) -> set[x509.GeneralName]:
    """A machine may be called what no certificate can hold, such as `Ann's Pi`."""
    names: set[x509.GeneralName] = set()
    for host in hosts:
        if literal := address(host.partition("%")[0]):
            names.add(x509.IPAddress(literal))
            continue
        with suppress(UnicodeError):
            if re.fullmatch(r"[a-z0-9_.-]+", name := host.lower().encode("idna").decode()):
                names.add(x509.DNSName(name))
    return names


def _private_key(path: Path) -> ec.EllipticCurvePrivateKey | None:
    """None too for one that others could read."""
    with suppress(*_DAMAGED):
        key = serialization.load_pem_private_key(path.read_bytes(), None)
        if isinstance(key, ec.EllipticCurvePrivateKey) and not path.stat().st_mode & 0o077:
            return key
    return None


def _is_sound(
    path: Path, key: ec.EllipticCurvePrivateKey, needed: set[x509.GeneralName], now: datetime
) -> bool:
    with suppress(*_DAMAGED):
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
        certificate.verify_directly_issued_by(certificate)
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return (
            certificate.public_key() == key.public_key()
            and needed <= set(names)
            and certificate.not_valid_before_utc <= now < certificate.not_valid_after_utc - _RENEW_BEFORE
        )
    return False


def _signed(key: ec.EllipticCurvePrivateKey, names: set[x509.GeneralName], now: datetime) -> x509.Certificate:
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "embody-mqtt face")])
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _BACKDATED)
        .not_valid_after(now - _BACKDATED + _LIFE)
        .add_extension(x509.SubjectAlternativeName(sorted(names, key=str)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
