"""With approvals off, as they are by default, a face can still refuse a real gateway's command."""

import httpx
import pytest

from tests.peers.embody import Serving
from tests.peers.hermes import PATIENCE, Hermes
from tests.peers.scripted_model import REPLY, shell
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = pytest.mark.slow


def test_deny_and_stop_both_keep_the_command_from_running(mosquitto, tmp_path):
    with (
        Spy(mosquitto.port) as spy,
        Hermes(tmp_path, mosquitto.url, {"platform_toolsets": {"embody": ["terminal"]}}) as hermes,
        Serving("run", "--only", "face", url=mosquitto.url) as run,
        httpx.Client(base_url=run.address, timeout=PATIENCE) as face,
    ):
        hermes.install(agent={"trust_anonymous_broker": True})
        hermes.gateway()
        spy.wait_for_agent()
        victim = hermes.workspace / "precious"
        victim.mkdir()
        hermes.model.scripts["wipe"] = shell(f"rm -rf {victim}")

        def pose():
            wait_until(lambda: face.get("/state.json").json()["state"] == "idle", PATIENCE)
            ask = spy.ask("go @wipe", node="kitchen")
            return ask, wait_until(lambda: face.get("/state.json").json()["question"], PATIENCE)

        ask, question = pose()
        assert "terminal or chat app" in question["text"] and "agent.allow_approve" in question["text"]
        for choice in ("approve", "deny"):
            face.post("/control/answer", json={"id": question["id"], "choice": choice})
        assert spy.answer(ask)["text"] == REPLY

        ask, question = pose()
        assert face.post("/control/stop", json={"question": question["id"]}).json() == {"ok": True}
        assert spy.answer(ask)["stopped"]
        spy.wait("question", "none", PATIENCE)
        assert spy.answer(spy.ask("hello"))["text"] == REPLY
        assert victim.exists()
