"""The commands that add something to the next message, in a form that the agent can read."""

import re
import shlex
from contextlib import suppress
from os.path import expanduser, lexists
from pathlib import Path
from typing import TYPE_CHECKING

from embody_mqtt.chat import files
from embody_mqtt.chat.pdf import read_pages
from embody_mqtt.chat.session import Chat, Command
from embody_mqtt.errors import EmbodyError, PayloadError

if TYPE_CHECKING:
    from embody_mqtt.audio.samples import Samples


def path_in(argument: str) -> Path:
    if not argument or "\0" in argument:
        raise EmbodyError("write a file's name after the command")
    # A terminal quotes the name of a file that is dropped on it.
    with suppress(ValueError):
        if len(words := shlex.split(argument)) == 1 and not lexists(argument):
            argument = words[0]
    # Path.expanduser raises for an unknown user.
    return Path(expanduser(argument))  # noqa: PTH111


def _textual_file(chat: Chat, argument: str) -> None:
    """Send a text, PDF or Office file with the next message."""
    chat.attach(files.read_text(path_in(argument)))


def _image(chat: Chat, argument: str) -> None:
    """Send a picture with the next message."""
    chat.attach(files.read_image(path_in(argument)))


def _url(chat: Chat, argument: str) -> None:
    """Send a web page's text with the next message."""
    from embody_mqtt.chat import web

    chat.attach(web.read_page(argument))


def _image_url(chat: Chat, argument: str) -> None:
    """Send a picture from the web with the next message."""
    from embody_mqtt.chat import web

    chat.attach(web.read_picture(argument))


def _pdf(chat: Chat, argument: str) -> None:
    """Send a PDF with the next message, or some pages, as in /pdf FILE 1,3:5."""
    path, pages = path_in(argument), ""
    if not lexists(path) and (
        match := re.fullmatch(r"(?i)(.+\.pdf['\"]?)\s+([^/]+)", argument)
        or re.fullmatch(r"(.+?)\s+([\d:][\d\s,:-]*)", argument)
    ):
        path, pages = path_in(match[1]), match[2]
    chat.attach(read_pages(path, pages, document_bytes=chat.room() if "document" in chat.reads() else 0))


def _audio(chat: Chat, argument: str) -> None:
    """Send a recording, or its transcript, with the next message."""
    from embody_mqtt.chat import media

    path = path_in(argument)
    if not len(samples := media.sound_of(path)):
        raise PayloadError(f"{path}: there is no sound in it")
    sound = media.as_mp3(path, samples, chat.room()) if "sound" in chat.reads() else None
    if not (file := sound or _transcript(chat, path, samples)):
        raise PayloadError(f"{path}: nobody speaks in it, so there is no transcript to send")
    chat.attach(file)


def _video(chat: Chat, argument: str) -> None:
    """Send a video's transcript and a few frames with the next message."""
    from embody_mqtt.chat import media

    path = path_in(argument)
    frames, samples, sees = media.frames_of(path), media.sound_of(path), "image" in chat.reads()
    transcript = _transcript(chat, path, samples) if len(samples) else None
    if transcript and sees:
        chat.attach(transcript, *frames)
    elif transcript:
        chat.attach(transcript)
        chat.tell("The agent takes no pictures, so it gets no frames.")
    elif sees:
        chat.attach(*frames)
        chat.tell("Nobody speaks in the video, so there is no transcript.")
    else:
        raise PayloadError(f"{path}: nobody speaks in it, and the agent takes no pictures")


def _text(chat: Chat, argument: str) -> None:
    """Add text to the next message."""
    chat.add_text(argument)
    chat.tell("That goes with your next message.")


def _transcript(chat: Chat, path: Path, samples: "Samples") -> files.File | None:
    chat.tell(f"Transcribing {files.name_of(path)}…")
    text = chat.recogniser.transcribe(samples)
    return files.of_text(f"transcript of {files.name_of(path)}", text) if text else None


COMMANDS: dict[str, Command] = {
    "textual_file": _textual_file,
    "image": _image,
    "url": _url,
    "image_url": _image_url,
    "pdf": _pdf,
    "audio": _audio,
    "video": _video,
    "text": _text,
}
