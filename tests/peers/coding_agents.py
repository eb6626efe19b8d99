"""The makers' programs, as scripts/test-programs installs them, kept to a temporary home and one server."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

import embody_mqtt
from embody_mqtt.brains.catalogue import open_brain
from tests.peers.members import config_for
from tests.peers.spy import Spy

CACHE = Path(__file__).parents[2] / ".cache"
MODELS = {"claude": "scripted", "codex": "scripted", "gemini": "scripted", "opencode": "anthropic/scripted"}
_KEY = "made-up"


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def trust_for_gemini(home, folder):
    """What Gemini CLI writes when its user trusts a folder."""
    _write(home / ".gemini" / "trustedFolders.json", {str(folder): "TRUST_FOLDER"})


def settle_in(home, url):
    """Writes the programs' settings, and returns the whole of their environment."""
    _write(
        home / ".codex" / "config.toml",
        f"""model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ plugins = false, apps = false, remote_models = false }}
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
""",
    )
    _write(
        home / ".gemini" / "settings.json",
        {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "tools": {"useRipgrep": False},
        },
    )
    opencode = home / ".config" / "opencode"
    provider = {"options": {"baseURL": f"{url}/v1", "apiKey": _KEY}, "models": {"scripted": {}}}
    _write(
        opencode / "opencode.json",
        {
            "autoupdate": False,
            "share": "disabled",
            "enabled_providers": ["anthropic"],
            "small_model": MODELS["opencode"],
            "provider": {"anthropic": provider},
        },
    )
    # Without these, opencode fetches its plugin library.
    (opencode / "node_modules").mkdir()
    library = {"dependencies": {"@opencode-ai/plugin": "*"}}
    _write(opencode / "package.json", library)
    _write(opencode / "package-lock.json", {"packages": {"": library}})
    folders = [CACHE / "programs" / "node_modules" / ".bin", CACHE / "javascript" / "bin", os.defpath]
    switches = (
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_TELEMETRY",
        "DISABLE_AUTOUPDATER",
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
    )
    (home / "tmp").mkdir()
    return {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.pathsep.join(map(str, folders)),
        "ANTHROPIC_BASE_URL": url,
        "GOOGLE_GEMINI_BASE_URL": url,
        "npm_config_offline": "true",
        **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "SCRIPTED_KEY"), _KEY),
        **dict.fromkeys(switches, "1"),
    }


@contextmanager
def brain(broker, name, **settings):
    """A program as the persona's brain, and a spy."""
    settings = {"command": ["mine", "{text}"], "target": "t", **settings}
    config = config_for(broker.url, brain=settings, agent={"trust_anonymous_broker": True})
    with Spy(broker.port) as spy, embody_mqtt.Agent(open_brain(name, config), config=config):
        spy.wait_for_agent()
        yield spy
