"""Fetches the address that the user typed, and nothing that the page refers to."""

import ipaddress
import threading
from contextlib import closing
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, NamedTuple

import httpx

from embody_mqtt import __version__
from embody_mqtt.chat import files, pictures
from embody_mqtt.chat.files import File
from embody_mqtt.errors import PayloadError

MOST_BYTES = 10_000_000
SECONDS = 30.0
REDIRECTS = 5

_SCHEMES = ("http", "https")
_HEADERS = {"User-Agent": f"embody-mqtt/{__version__}", "Accept-Encoding": "identity"}
_OFFICE = "application/vnd.openxmlformats-officedocument"
_SUFFIXES = {
    files.PDF: ".pdf",
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
}


class _Download(NamedTuple):
    media_type: str
    charset: str | None
    content: bytes


def read_page(address: str) -> File:
    """Raises PayloadError, as does everything here."""
    name, (media_type, charset, content) = _fetch(address)
    if media_type.startswith("image/"):
        raise PayloadError(f"{name}: it is a picture; send it with /image_url")
    if suffix := ".pdf" if content.startswith(b"%PDF-") else _SUFFIXES.get(media_type):
        text = files.converted(name, suffix, content)
    elif media_type in ("text/html", "application/xhtml+xml"):
        text = _text_of_html(name, content, charset)
    else:
        try:
            text = content.decode(charset or "utf-8").removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            text = content.decode(errors="replace") if media_type.startswith("text/") else "\0"
        if "\0" in text:
            raise PayloadError(f"{name}: it is neither a page nor a document ({media_type or 'no type'})")
    return files.of_text(name, text)


def read_picture(address: str) -> File:
    name, download = _fetch(address)
    return pictures.of_bytes(name, download.content)


def _text_of_html(name: str, content: bytes, charset: str | None) -> str:
    try:
        from bs4 import UnicodeDammit
    except ImportError:
        raise PayloadError(f"{name}: to read web pages, install the extra `documents`") from None
    # Many pages name their encoding only in their own head.
    page = UnicodeDammit(content, [charset] if charset else [], is_html=True, user_encodings=["utf-8"])
    return files.converted(name, ".html", (page.unicode_markup or "").encode(errors="replace"))


def _fetch(address: str) -> tuple[str, _Download]:
    try:
        url = httpx.URL(address.strip().strip("'\"<>"))
        # Without the login and the query, which may be secrets.
        name = url.netloc.decode() + url.path.rstrip("/")
    except (httpx.InvalidURL, ValueError):
        raise PayloadError("that is not a valid address") from None
    if url.scheme not in _SCHEMES or not url.host:
        raise PayloadError("write an address that starts with http:// or https://")
    outcome: SimpleQueue[_Download | Exception] = SimpleQueue()

    def download() -> None:
        try:
            outcome.put(_download(url))
        except Exception as error:
            outcome.put(error)

    # httpx limits each wait but not their sum, and a name's look-up not at all.
    threading.Thread(target=download, name="embody-fetch", daemon=True).start()
    try:
        result = outcome.get(timeout=SECONDS)
    except Empty:
        result = TimeoutError()
    if isinstance(result, _Download):
        return name, result
    raise PayloadError(f"{name}: {_cause(result)}")


def _cause(error: Exception) -> str:
    if isinstance(error, PayloadError):
        return str(error)
    if isinstance(error, TimeoutError | httpx.TimeoutException):
        return f"it did not arrive within {SECONDS:g} s"
    return f"cannot fetch it ({str(error) or type(error).__name__})"


def _is_public(host: str) -> bool:
    return ipaddress.ip_address(host).is_global


def _download(url: httpx.URL) -> _Download:
    deadline, were_public = monotonic() + SECONDS, []

    def check_peer(event: str, details: dict[str, Any]) -> None:
        """Once connected, so that a name cannot change its meaning, but before anything is sent."""
        if event.endswith(".connect_tcp.complete"):
            stream = details["return_value"]
            were_public.append(_is_public(stream.get_extra_info("server_addr")[0]))
            if were_public[0] and not were_public[-1]:
                stream.close()
                raise PayloadError("it redirects from the internet into your own network")

    with httpx.Client(headers=_HEADERS, timeout=SECONDS) as client:
        request = client.build_request("GET", url, extensions={"trace": check_peer})
        for _ in range(REDIRECTS + 1):
            # Followed by hand, since httpx would read a redirect's body without a limit.
            with closing(client.send(request, stream=True)) as response:
                if not response.next_request:
                    return _read(response, deadline)
                request = response.next_request
            if request.url.scheme not in _SCHEMES:
                raise PayloadError("it redirects to an address that is not HTTP or HTTPS")
    raise PayloadError(f"it redirects more than {REDIRECTS} times")


def _read(response: httpx.Response, deadline: float) -> _Download:
    if not response.is_success:
        raise PayloadError(f"the server answered {response.status_code} {response.reason_phrase}".strip())
    # Some servers compress unasked. Beyond one round of these, a few bytes could fill the memory.
    if response.headers.get("Content-Encoding", "").lower() not in ("", "identity", "gzip", "deflate"):
        raise PayloadError("the server compressed it in a way that was not asked for")
    too_large = PayloadError(f"it is larger than {MOST_BYTES // 10**6} MB")
    if int(response.headers.get("Content-Length", 0)) > MOST_BYTES:
        raise too_large
    content = bytearray()
    for piece in response.iter_bytes():
        content += piece
        if len(content) > MOST_BYTES:
            raise too_large
        if monotonic() > deadline:
            raise TimeoutError
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    return _Download(media_type, response.charset_encoding, bytes(content))
