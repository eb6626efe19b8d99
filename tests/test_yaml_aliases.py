"""Both YAML readers bound what aliases stand for."""

import pytest

from embody_mqtt.config import load_config
from embody_mqtt.errors import ConfigError
from embody_mqtt.install.yaml_file import YamlFile


def levels(first, template):
    lines = [f"l{n}: &l{n} " + template.format(", ".join([f"*l{n - 1}"] * 9)) for n in range(1, 30)]
    return "\n".join([f"l0: &l0 {first}", *lines])


@pytest.mark.parametrize("read", [load_config, YamlFile])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (levels("[]", "[{}]"), r"line \d+: aliases .* at most 100,000 characters"),
        (levels("{a: b}", "{{<<: [{}]}}"), "at most 100,000 characters"),
        (f"a: &a {'x' * 60_000}\nb: [*a, *a]", "line 1: .*at most 100,000 characters"),
        ("a: &a {b: *a}", "refers to itself"),
        ("a: " + "[" * 600 + "]" * 600, "nested too deeply"),
    ],
    ids=["lists", "merges", "text", "itself", "deep"],
)
def test_a_small_file_cannot_stand_for_a_huge_one(tmp_path, read, text, cause):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(ConfigError, match=f"my.yaml: .*{cause}"):
        read(tmp_path / "my.yaml")


def test_ordinary_aliases_work(tmp_path):
    path = tmp_path / "my.yaml"
    path.write_text("leds:\n  states:\n    idle: &calm {color: '001122'}\n    thinking: *calm\n")
    assert load_config(path).palette()["states"]["thinking"] == "#001122"
    assert YamlFile(path).data["leds"]["states"]["thinking"] == {"color": "001122"}
