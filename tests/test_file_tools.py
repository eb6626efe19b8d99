"""The file tools, on real files."""

import os
import threading

import pytest

from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.catalogue import open_brain
from embody_mqtt.brains.file_tools import FileTools
from embody_mqtt.errors import BrainError
from tests.peers.members import config_for

NOTE = "# Week\n\n## Shop\n\n- eggs\n\n### Later\n\n- jam\n\n## Work\n\n```\n## Shop\n```\n"


class Person:
    """A turn's `Progress`. `decision` may change things before it answers."""

    def __init__(self, decision=lambda: True):
        self.decision, self.questions, self.running = decision, [], []

    def start_tool(self, call_id, name):
        self.running.append(call_id)

    def end_tool(self, call_id):
        self.running.remove(call_id)

    def ask_approval(self, call_id, command, decide):
        self.questions.append(command.text)
        decide(self.decision())


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


def names(folder):
    return [each.name for each in folder.iterdir()]


def run(folder, tool, person=None, *, may_ask=True, stopped=None, **arguments):
    person = person or Person()
    tools = FileTools(config_for(None, brain={"folder": folder}, agent={"allow_approve": may_ask}))
    request = Request("", (), (), stopped or threading.Event(), person)
    result = tools.run(tool, {"path": "a.md", "content": "new", **arguments}, request)
    assert not person.running and str(folder) not in result
    return result


def test_a_new_file_needs_no_approval_unless_it_is_python(folder):
    assert run(folder, "create_file", may_ask=False, path="x/../y/a.md") == "Created y/a.md."
    assert (folder / "y/a.md").read_text() == "new"
    assert "allow_approve" in run(folder, "create_file", may_ask=False, path="extensions/a.py")
    assert names(folder) == ["y"]


@pytest.mark.parametrize(
    "dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), "---\n# Shop\na: b\n---\n".__add__]
)
@pytest.mark.parametrize(
    ("tool", "heading", "expected"),
    [
        ("append_to_file", "", NOTE + "new\n"),
        ("prepend_to_file", "", "new\n" + NOTE),
        ("update_markdown_section", " shop ", NOTE.replace("- eggs", "new")),
        ("update_markdown_section", "Week > Later", NOTE.replace("- jam", "new")),
        ("append_to_markdown_section", "## Shop", NOTE.replace("- eggs", "- eggs\nnew")),
        ("append_to_markdown_section", "Week", NOTE.replace("# Week\n", "# Week\n\nnew\n")),
        ("append_to_markdown_section", "Play", NOTE + "\n## Play\n\nnew\n"),
    ],
)
def test_a_change_is_approved_backed_up_and_keeps_the_rest(folder, dress, tool, heading, expected):
    (folder / "a.md").write_bytes(dress(NOTE).encode())
    (folder / "a.md").chmod(0o640)
    person = Person()
    assert "a.md.bak" in run(folder, tool, person, heading=heading)
    assert (folder / "a.md").read_bytes().decode() == dress(expected)
    assert (folder / "a.md.bak").read_bytes().decode() == dress(NOTE)
    assert len(person.questions) == 1 and person.questions[0].endswith(" a.md:\nnew")
    assert (folder / "a.md").stat().st_mode & 0o777 == 0o640


def test_an_underlined_heading_a_repeated_one_and_a_missing_last_line_end(folder):
    (folder / "a.md").write_text("Shop\n====\nWork\n====\nold")
    run(folder, "update_markdown_section", heading="Shop", content="# Shop\nnew")
    run(folder, "append_to_markdown_section", heading="Work")
    assert (folder / "a.md").read_text() == "Shop\n====\n\nnew\n\nWork\n====\nold\nnew\n"
    assert (folder / "a.md.bak").read_text().endswith("old") and (folder / "a.md.bak.2").exists()


def test_without_an_approval_nothing_changes(folder):
    (folder / "a.md").write_text("old")
    stopped = threading.Event()
    assert "did not approve" in run(folder, "create_file", Person(lambda: False))
    assert "allow_approve" in run(folder, "create_file", may_ask=False)
    assert "Nothing" in run(folder, "create_file", Person(lambda: stopped.set() or True), stopped=stopped)
    assert names(folder) == ["a.md"] and (folder / "a.md").read_text() == "old"


def test_no_path_leads_out_of_the_folder(folder, tmp_path):
    outside = tmp_path / "notes-too"
    outside.mkdir()
    (outside / "a.md").write_text("old")
    links = {"out": outside, "file": outside / "a.md", "dangling": outside / "b.md", "loop": "loop"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    for path in ("../notes-too/b.md", str(outside / "b.md"), "out/b.md", "out/../b.md", "file", "dangling"):
        assert "inside the user's folder" in run(folder, "create_file", path=path)
    for path in ("loop", "loop/../out/b.md", ".git/config", "a.md.bak", ".", "", "a\nb", "a" * 300):
        assert "Nothing was written" in run(folder, "create_file", path=path)
    (folder / "hard").hardlink_to(outside / "a.md")
    assert "Changed" in run(folder, "append_to_file", path="hard")

    def swap():
        (folder / "hard").unlink()
        (folder / "hard").symlink_to(outside / "a.md")
        return True

    assert "Nothing was written" in run(folder, "append_to_file", Person(swap), path="hard")
    assert names(outside) == ["a.md"] and (outside / "a.md").read_text() == "old"


def test_an_edit_made_while_the_question_is_open_is_kept(folder):
    (folder / "a.md").write_text("old\n")
    run(folder, "append_to_file", Person(lambda: bool((folder / "a.md").write_text("mine\n"))))
    assert (folder / "a.md").read_text() == "mine\nnew\n"


@pytest.mark.parametrize("content", ["word " * 1000, "a\u202eb", "a" + "\n" * 9 + "b", "sk-" + "a1" * 20])
def test_a_change_that_cannot_be_shown_is_refused(folder, content):
    person = Person()
    (folder / "a.md").touch()
    assert "cannot be shown" in run(folder, "append_to_file", person, content=content)
    assert not person.questions and names(folder) == ["a.md"] and not (folder / "a.md").read_text()


@pytest.mark.parametrize("content", ["***Milk***, and so on...", "word " * 700 + "end"])
def test_an_approval_shows_the_whole_text(folder, content):
    person = Person()
    (folder / "a.md").touch()
    assert "Changed" in run(folder, "append_to_file", person, content=content)
    assert person.questions == [f"Add to the end of a.md:\n{content}"]


def test_bad_input_is_named_and_nobody_is_asked(folder):
    (folder / "latin").write_bytes(b"caf\xe9")
    (folder / "locked").touch(0o444)
    (folder / "twice").write_text("# A\n## B\n# C\n## B\n")
    os.mkfifo(folder / "pipe")
    person = Person()
    for tool, arguments, said in [
        ("append_to_file", {"path": "latin"}, "not UTF-8"),
        ("append_to_file", {"path": "locked"}, "read-only"),
        ("append_to_file", {"path": "pipe"}, "not a plain file"),
        ("create_file", {"content": "a" * (2**20 + 1)}, "1 MiB"),
        ("create_file", {"content": "\ud800"}, "`content` must be text"),
        ("update_markdown_section", {}, "`heading` must be text"),
        ("update_markdown_section", {"path": "twice", "heading": "B"}, "2 sections"),
        ("delete_file", {}, "no such tool"),
    ]:
        assert said in run(folder, tool, person, **arguments)
    assert not person.questions and len(names(folder)) == 4


@pytest.mark.parametrize(("name", "said"), [(None, "needs brain.folder"), ("missing", "is not a folder")])
def test_the_tools_need_a_folder(tmp_path, name, said):
    config = config_for(None, brain={"file_tools": True, "folder": name and tmp_path / name})
    with pytest.raises(BrainError, match=said):
        open_brain("ollama", config).check()


def test_a_backup_is_not_written_through_a_link(folder, tmp_path):
    (folder / "a.md").write_text("old\n")
    (folder / "a.md.bak").symlink_to(tmp_path / "outside")
    assert "Changed" in run(folder, "append_to_file")
    assert not (tmp_path / "outside").exists() and (folder / "a.md.bak").read_text() == "old\n"
