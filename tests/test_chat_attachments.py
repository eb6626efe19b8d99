"""Pages, PDFs, recordings, extensions and agents in `embody chat`, with Mosquitto and a local web server."""

import gzip
import shutil
import ssl
import sys
import threading
from base64 import b64decode
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
import trustme
from PIL import ExifTags, Image
from pypdfium2 import PdfDocument

from embody_mqtt.chat import files, media, pdf, web
from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol.report import Rank
from tests.peers.brokers import Broker
from tests.peers.embody import Running, refusal
from tests.peers.members import agent
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until
from tests.test_chat import PATIENCE, SAMPLE, SPEECH, answer, on_terminal

pytestmark = pytest.mark.xdist_group("chat_attachments")

EXAMPLE = Path(__file__).parents[1] / "examples" / "python" / "chat_extension.py"
PAGE = '<meta charset="euc-kr"><body><h1>나비</h1><script>hidden()</script><img src="/spy">A cat.</body>'


def picture(image, kind="PNG"):
    image.save(content := BytesIO(), kind)
    return content.getvalue()


PAGES = {
    "/page": (200, {"Content-Type": "text/html"}, PAGE.encode("euc-kr")),
    "/plain": (200, {"Content-Type": "text/plain; charset=latin-1"}, b"caf\xe9"),
    "/paper": (200, {}, SAMPLE.with_name("note.pdf").read_bytes()),
    "/cat": (200, {"Content-Type": "image/jpeg"}, picture(Image.new("RGB", (9, 9)))),
    "/binary": (200, {"Content-Type": "application/zip"}, b"\xff\0"),
    "/moved": (302, {"Location": "/page"}, b""),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/ftp": (302, {"Location": "ftp://127.0.0.1/"}, b""),
    "/large": (200, {"Content-Length": "10000001"}, b""),
    "/swells": (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(10_000_001))),
}


@contextmanager
def serving(tls=None):
    asked, over = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            with suppress(OSError):
                while self.path == "/drip" and not over.wait(0.05):
                    self.wfile.write(b"H")
                status, headers, body = PAGES.get(self.path, (404, {}, b""))
                self.send_response_only(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield SimpleNamespace(url=f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}", asked=asked)
        over.set()
        server.shutdown()


@pytest.fixture(scope="module")
def site():
    with serving() as running:
        yield running


def film(path, *, speech):
    """Two seconds that grow brighter."""
    with av.open(str(path), "w") as output:
        video = output.add_stream("mpeg4" if path.suffix == ".avi" else "libx264", 10, width=64, height=48)
        if speech:
            audio = output.add_stream("aac", 16000, layout="mono")
            frame = av.AudioFrame.from_ndarray(media.sound_of(SPEECH)[np.newaxis], "flt", "mono")
            frame.rate = 16000
            output.mux([*audio.encode(frame), *audio.encode(None)])
        for step in range(20):
            output.mux(video.encode(av.VideoFrame.from_image(Image.new("RGB", (64, 48), (step * 12,) * 3))))
        output.mux(video.encode(None))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("attachments")
    with PdfDocument(SAMPLE.with_name("note.pdf")) as note, PdfDocument.new() as book:
        for _ in range(4):
            book.import_pages(note)
        book.new_page(100, 100)
        book.save(folder / "my book.pdf")
    film(folder / "film.mp4", speech=True)
    return folder


@pytest.fixture(scope="module")
def agents(folder):
    """The default agent reads only text, and the other reads everything."""
    with ExitStack() as stack:
        broker = stack.enter_context(Broker.mosquitto(folder))
        shared = {"url": broker.url, "spy": stack.enter_context(Spy(broker.port))}
        made = []
        for name, rank, reads in (
            ("Plain", max(Rank), ()),
            ("Able", Rank.CLI, ("image", "document", "sound")),
        ):
            made.append(SimpleNamespace(**shared, **vars(stack.enter_context(agent(broker, rank)))))
            made[-1].call(partial(made[-1].member.update, name=name, reads=reads))
        for each in made:
            live = partial(lambda each: list(each.member.roster.live.values()), each)
            wait_until(lambda live=live: {"Plain", "Able"} <= {one.name for one in live() if one.takes_asks})
        yield made


def attached(ask):
    return [(each["media_type"], b64decode(each["data"])) for each in ask["attachments"]]


def test_a_page_becomes_text_and_nothing_else_is_fetched(site):
    site.asked.clear()
    text = web.read_page(f" <{site.url}/moved> ").content.decode()
    assert "# 나비" in text and "A cat." in text and "hidden" not in text
    assert site.asked == ["/moved", "/page"]
    assert web.read_page(f"{site.url}/plain").content.decode() == "café"
    assert b"Buy more milk" in web.read_page(f"{site.url}/paper").content
    assert web.read_picture(f"{site.url}/cat") == ("cat.png", "image/png", PAGES["/cat"][2])


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/gone?key=secret", "answered 404"),
        ("/loop", "more than 5 times"),
        ("/ftp", "not HTTP or HTTPS"),
        ("/large", "larger than 10 MB"),
        ("/swells", "larger than 10 MB"),
        ("/binary", "application/zip"),
        ("/cat", "/image_url"),
    ],
)
def test_a_failed_fetch_names_its_cause_and_no_secret(site, path, cause):
    with pytest.raises(PayloadError, match=cause) as failure:
        web.read_page(site.url.replace("//", "//me:secret@") + path)
    assert "secret" not in str(failure.value)


def test_other_addresses_and_slow_servers_are_refused(site, monkeypatch):
    for address in ("", SAMPLE.as_uri(), "notes.txt"):
        with pytest.raises(PayloadError, match="starts with http"):
            web.read_page(address)
    with pytest.raises(PayloadError, match="not a whole PNG"):
        web.read_picture(f"{site.url}/page")
    # The first connection passes for one to the internet.
    monkeypatch.setattr(web, "_is_public", lambda _: not site.asked)
    site.asked.clear()
    with pytest.raises(PayloadError, match="into your own network"):
        web.read_page(f"{site.url}/moved")
    assert site.asked == ["/moved"]
    monkeypatch.setattr(web, "SECONDS", 0.3)
    with pytest.raises(PayloadError, match=r"within 0\.3 s"):
        web.read_page(f"{site.url}/drip")


def test_https_needs_a_certificate_that_is_trusted(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serving(context) as site:
        with pytest.raises(PayloadError, match="certificate verify failed"):
            web.read_page(f"{site.url}/moved")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert b"A cat." in web.read_page(f"{site.url}/moved").content
        assert site.asked == ["/moved", "/page"]


def test_photos_are_made_smaller_until_they_fit_one_message(agents, tmp_path):
    _, able = agents
    noise = Image.fromarray(np.random.default_rng(1).integers(0, 256, (500, 2000, 3), np.uint8))
    # A phone stores an upright photo on its side.
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    noise.save(tmp_path / "large.jpg", quality=100, subsampling=0, exif=exif)
    noise.save(tmp_path / "larger.png")
    noise.resize((9, 9)).save(tmp_path / "icon.png")
    flags = [tmp_path / "large.jpg", "--image", tmp_path / "larger.png", "--image", tmp_path / "icon.png"]
    with Running("chat", *flags, "--text", "Look", "--agent", "able", url=able.url):
        sent = [Image.open(BytesIO(content)) for _, content in attached(answer(able, "Snow."))]
    assert [each.size for each in sent] == [(392, 1568), (1568, 392), (9, 9)]
    assert [each.format for each in sent] == ["JPEG", "JPEG", "PNG"]


def test_pages_are_read_as_people_write_them():
    for written, meant in {
        "1,3:5": [1, 3, 4, 5],
        " 2 - 3 , 2": [2, 3],
        "4:": [4, 5],
        "": [1, 2, 3, 4, 5],
    }.items():
        assert pdf.page_numbers(written, 5) == meant
    for written, cause in {
        "0": "no page 0",
        "2:9": "no page 9",
        "3:2": "backwards",
        "1 2": "as in",
        "x": "as in",
    }.items():
        with pytest.raises(PayloadError, match=cause):
            pdf.page_numbers(written, 5)


def test_a_pdf_that_cannot_go_as_a_document_goes_as_text_or_not_at_all(folder):
    assert pdf.read_pages(folder / "my book.pdf", "2", document_bytes=10).media_type == files.TEXT
    with pytest.raises(PayloadError, match="have no text"):
        pdf.read_pages(folder / "my book.pdf", "5", document_bytes=0)
    with pytest.raises(PayloadError, match="cannot open it as a PDF"):
        pdf.read_pages(SAMPLE, "", document_bytes=0)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
def test_frames_are_spread_over_a_video(tmp_path, suffix):
    path = film(tmp_path / f"a.{suffix}", speech=False)
    greys = [Image.open(BytesIO(each.content)).getpixel((9, 9))[0] for each in media.frames_of(path)]
    assert greys == pytest.approx([24, 84, 144, 204], abs=8)
    assert not len(media.sound_of(path))


def test_a_bad_recording_is_refused_and_a_playlist_fetches_nothing(site, tmp_path, monkeypatch):
    playlist = tmp_path / "a.m3u8"
    playlist.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{site.url}/a.ts\n#EXT-X-ENDLIST\n")
    for path, cause in {playlist: "known format", SPEECH: "no video", tmp_path / "no": "cannot read"}.items():
        with pytest.raises(PayloadError, match=cause):
            media.frames_of(path)
    assert "/a.ts" not in site.asked
    monkeypatch.setattr(media, "MOST_MINUTES", 0.01)
    with pytest.raises(PayloadError, match="longer than"):
        media.sound_of(SPEECH)


def test_a_missing_extra_is_named(site, folder, monkeypatch):
    for library in ("av", "pypdfium2", "bs4"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(PayloadError, match="extra `voice`"):
        media.sound_of(SPEECH)
    with pytest.raises(PayloadError, match="extra `documents`"):
        pdf.read_pages(folder / "my book.pdf", "", document_bytes=0)
    with pytest.raises(PayloadError, match="extra `documents`"):
        web.read_page(f"{site.url}/page")


def test_flags_send_one_message_to_the_chosen_agent(agents, site, folder):
    plain, able = agents
    flags = ["--url", f"{site.url}/plain", "--image_url", f"{site.url}/cat", "--audio", SPEECH]
    flags += ["--pdf", folder / "my book.pdf", "1,3:4", "--text", "Sum it up", "--agent", "able"]
    with Running("chat", *flags, url=able.url) as chat:
        ask = answer(able, "Done.")
        chat.process.stdin.close()
        assert chat.process.wait(PATIENCE) == 0
    assert ask["agent"] == "Able" and ask["text"].startswith("Sum it up\n") and "café" in ask["text"]
    sent = dict(attached(ask))
    assert list(sent) == ["image/png", files.PDF, "audio/mpeg"]
    with PdfDocument(sent[files.PDF]) as cut:
        assert len(cut) == 3
    (folder / "sent.mp3").write_bytes(sent["audio/mpeg"])
    assert len(media.sound_of(folder / "sent.mp3")) == pytest.approx(len(media.sound_of(SPEECH)), rel=0.1)
    assert "answered 404" in refusal("chat", "--url", f"{site.url}/gone", "--text", "Hi", url=able.url)
    assert plain.started.empty() and able.started.empty()


@pytest.mark.slow
def test_each_agent_gets_what_it_can_read_and_extensions_add_commands(agents, folder):
    plain, able = agents
    (extensions := folder / "embody" / "extensions").mkdir(parents=True)
    shutil.copy(EXAMPLE, extensions)
    (extensions / "broken.py").write_text("def (")
    (extensions / "json.py").write_text("\ufeffdef clear(chat, _): pass\r\ndef oops(chat, _): 1 / 0\r\n")
    with on_terminal(plain.url, folder) as terminal:

        def enter(line, shown):
            terminal.enter(line)
            terminal.expect(shown)

        terminal.expect("broken.py: SyntaxError")
        terminal.expect("Skipped /clear")
        enter("/oops", "/oops failed")
        enter("/help", "Translate the last answer")
        enter("/text Compare these.", "next message")
        enter("/pdf my book.pdf 9", "no page 9")
        enter("/pdf 'my book.pdf' 1, 3", "as text")
        enter(f"/audio {SPEECH}", "next message")
        enter("/video film.mp4", "no frames")
        terminal.enter("")
        ask = answer(plain, "Alike.")
        text = ask["text"]
        assert (
            text.startswith("Compare these.\n") and "Page 3:\nBuy more milk" in text and "Page 2" not in text
        )
        assert text.count("New York") == 3 and not ask["attachments"]

        enter("/agent", "Plain: idle, in this chat")
        enter("/agent Bob", "no agent named Bob")
        enter("/agent ABLE", "Talking with Able.")
        enter("/translate French", "no answer to translate")
        enter("/video film.mp4", "frame-4")
        enter("/agent plain", "cannot read frame-1")
        terminal.enter("What is this?")
        ask = answer(able, "A film.")
        assert "New York" in ask["text"] and [kind for kind, _ in attached(ask)] == ["image/jpeg"] * 4
        enter("/text Never sent.", "next message")
        enter("/drop", "Nothing waits")
        enter("/agent plain", "Talking with Plain.")
        terminal.enter("/translate French")
        assert answer(plain, "Pareils.")["text"] == "Translate this into French:\n\nAlike."
        terminal.enter("/clear")
        plain.spy.wait_json("cmd/conversation", agent="Plain")
