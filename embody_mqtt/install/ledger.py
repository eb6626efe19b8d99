"""Edits to users' YAML files, with a record of what was there before, so that each can be undone."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, JsonValue, ValidationError

from embody_mqtt.config.yaml_text import quote_colours
from embody_mqtt.install.comments import keep_comments
from embody_mqtt.install.settings import Setting, depth_reached, look_up
from embody_mqtt.install.steps import InstallError, Step
from embody_mqtt.install.yaml_file import Bare, YamlFile
from embody_mqtt.safe_write import back_up, write_atomically


class _Change(BaseModel):
    # Relative to the ledger's root where it lies inside, so that the folder can move.
    file: Path
    reason: str
    setting: Setting
    before: JsonValue
    # To Hermes, `off` without quotes is false.
    unquoted: bool = False
    # How many of the setting's keys were in the file, and whether the last of those had no value.
    depth: int
    blank: bool

    @property
    def subject(self) -> tuple[Path, str, str]:
        return self.file, self.reason, str(self.setting)


class _Record(BaseModel):
    format: Literal[1] = 1
    changes: list[_Change] = []
    made_files: list[Path] = []
    # Only while the files are being written: the changes as they were, since a file may still hold those.
    previous: list[_Change] | None = None

    def text(self) -> str:
        return self.model_dump_json(indent=1, exclude={"previous"} if self.previous is None else None) + "\n"


class Ledger:
    """Edits stay in memory until the `steps()` are applied.

    A `reason` names a group of settings. Each group keeps its own record, and takes what another
    group wrote for the user's.
    """

    def __init__(self, path: Path, root: Path) -> None:
        self.path, self._root = path, root
        try:
            self._record = _Record.model_validate_json(path.read_bytes()) if path.exists() else _Record()
        except ValidationError:
            raise InstallError(f"{path}: damaged, or from a newer embody; upgrade, or delete it") from None
        self._saved = self._record.model_copy(deep=True)
        self._files: dict[Path, YamlFile] = {}
        self._edits: defaultdict[Path, list[str]] = defaultdict(list)
        self._recover()
        self._found = self._record.model_copy(deep=True).changes

    def file(self, path: Path) -> YamlFile:
        if path not in self._files:
            self._files[path] = YamlFile(path, quote_colours)
        return self._files[path]

    def require(self, path: Path, reason: str, settings: Iterable[Setting]) -> None:
        """Write these settings, whatever is there."""
        for setting in settings:
            self._write(path, reason, setting)

    def offer(
        self, path: Path, reason: str, settings: Iterable[Setting], template: object = None
    ) -> list[Setting]:
        """Write those that the user has not set, changed or removed, and return them.

        A value that is still the one in `template`, the data that the file began as, is not the user's.
        """
        taken = [setting for setting in settings if self._is_ours_to_write(path, reason, setting, template)]
        self.require(path, reason, taken)
        return taken

    def mirror(self, path: Path, reason: str, settings: list[Setting]) -> None:
        """As `offer`, and undo what was written for this reason and is no longer wanted."""
        wanted = {str(setting) for setting in settings}
        for change in reversed(self._changes(path, reason)):
            if str(change.setting) not in wanted:
                self._undo(change)
        self.offer(path, reason, settings)

    def undo_all(self) -> None:
        for change in self._record.changes[::-1]:
            self._undo(change)

    def steps(self) -> list[Step]:
        """The record is written before the files and after them, so a kill at any point can be mended."""
        saving = [self._saving(file) for file in self._files.values() if file.changed]
        if saving and self._record.changes != self._found:
            planned = self._record.model_copy(update={"previous": self._found})
            return [self._recording("plan", planned), *saving, self._recording("changes", self._record)]
        return saving if self._record == self._saved else [*saving, self._recording("changes", self._record)]

    def removed_files(self) -> list[Path]:
        """Those that we made, and that the steps leave with nothing in them."""
        return [
            path
            for path, file in self._files.items()
            if not file.data and path.exists() and self._name(path) in self._record.made_files
            if file.changed and not self._edited_text(file).strip()
        ]

    def _edited_text(self, file: YamlFile) -> str:
        return keep_comments(file.path.read_bytes().decode("utf-8-sig"), file.text())

    def _recording(self, what: str, record: _Record) -> Step:
        return Step(f"Record the {what} in {self.path}", partial(write_atomically, self.path, record.text()))

    def _recover(self) -> None:
        """After a run that was cut short, keep only what reached the files.

        Otherwise an edit that never happened would pass for one that the user has reversed.
        """
        if self._record.previous is None:
            return
        old = {change.subject: change for change in self._record.previous}
        new = {change.subject: change for change in self._record.changes}
        self._record.changes, self._record.previous = [], None
        for subject, change in (old | new).items():
            if change.setting.read(self.file(self._root / change.file)) == change.setting.value:
                self._record.changes.append(change)
            elif subject in old and subject in new:
                self._record.changes.append(old[subject])

    def _saving(self, file: YamlFile) -> Step:
        path, edits = file.path, ", ".join(self._edits[file.path])
        if not path.exists():
            return Step(f"Create {path}: {edits}", partial(write_atomically, path, file.text()))
        if path in self.removed_files():
            return Step(f"Remove {path}", path.unlink)
        text = self._edited_text(file)

        def save() -> None:
            back_up(path)
            write_atomically(path, text)

        return Step(f"Back up and edit {path}: {edits}", save)

    def _name(self, path: Path) -> Path:
        return path.relative_to(self._root) if path.is_relative_to(self._root) else path

    def _changes(self, path: Path, reason: str) -> list[_Change]:
        group = (self._name(path), reason)
        return [change for change in self._record.changes if (change.file, change.reason) == group]

    def _earlier(self, path: Path, reason: str, setting: Setting) -> _Change | None:
        return next((each for each in self._changes(path, reason) if str(each.setting) == str(setting)), None)

    def _is_ours_to_write(self, path: Path, reason: str, setting: Setting, template: object) -> bool:
        file = self.file(path)
        found = setting.read(file)
        if path.exists() and (earlier := self._earlier(path, reason, setting)):
            return bool(found == earlier.setting.value)
        if found is not None:
            return bool(found == look_up(template, setting.keys))
        # The user may have set it in a short form, as `idle: red`, or under a key with capitals.
        depth = depth_reached(file.data, setting.keys)
        holder = look_up(file.data, setting.keys[:depth])
        if not isinstance(holder, dict):
            return holder is None
        return depth < len(setting.keys) and setting.keys[depth] not in (str(key).lower() for key in holder)

    def _write(self, path: Path, reason: str, setting: Setting) -> None:
        file = self.file(path)
        found = setting.read(file)
        if found == setting.value:
            return
        change = self._earlier(path, reason, setting)
        if change is None:
            depth = depth_reached(file.data, setting.keys)
            blank = look_up(file.data, setting.keys[:depth]) is None
            change = _Change(
                file=self._name(path), reason=reason, setting=setting, before=None, depth=depth, blank=blank
            )
            self._record.changes.append(change)
        if found != change.setting.value:
            # If the user has edited it since, that is now the thing to restore.
            change.before = str(found) if isinstance(found, Bare) else found
            change.unquoted = isinstance(found, Bare)
        change.setting = setting
        if not path.exists() and change.file not in self._record.made_files:
            self._record.made_files.append(change.file)
        self._set(file, setting, setting.value)

    def _undo(self, change: _Change) -> None:
        self._record.changes.remove(change)
        file, keys = self.file(self._root / change.file), change.setting.keys
        if change.setting.read(file) == change.setting.value:
            self._set(file, change.setting, Bare(change.before) if change.unquoted else change.before)
            if change.blank and change.depth == len(keys) and not change.setting.item:
                file.section(*keys[:-1])[keys[-1]] = None
        for depth in range(len(keys), max(change.depth - 1, 0), -1):
            if look_up(file.data, keys[:depth]) in ({}, []):
                section = file.section(*keys[: depth - 1])
                if depth > change.depth:
                    del section[keys[depth - 1]]
                elif change.blank:
                    section[keys[depth - 1]] = None

    def _set(self, file: YamlFile, setting: Setting, value: JsonValue) -> None:
        setting.write(file, value)
        removes = not value if setting.item else value is None
        verb = "remove" if removes else "add" if setting.item else "set"
        self._edits[file.path].append(f"{verb} {setting}")
