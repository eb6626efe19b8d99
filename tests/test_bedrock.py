"""AWS's real SDK, with made-up credentials, against an endpoint on loopback."""

import json
import os
import sys

import pytest

from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.catalogue import open_brain
from embody_mqtt.errors import BrainError
from embody_mqtt.protocol.commands import Attachment, Utterance
from tests.peers.bedrock import SILENCE, BedrockEndpoint, calls, delta, end, frame, says
from tests.peers.embody import Serving
from tests.peers.members import config_for
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until
from tests.test_chat_services import Pauses

MODEL = "eu.anthropic.claude-test-v1:0"


@pytest.fixture(autouse=True)
def aws(monkeypatch, tmp_path):
    """The SDK sees none of this machine's settings, and can reach nothing but this endpoint."""
    for name in [each for each in os.environ if each.startswith("AWS_")]:
        monkeypatch.delenv(name)
    with BedrockEndpoint() as endpoint:
        endpoint.authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        for name, value in {
            "AWS_CA_BUNDLE": tmp_path / "authority.pem",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": endpoint.url,
            "AWS_CONFIG_FILE": tmp_path / "aws-config",
            "AWS_SHARED_CREDENTIALS_FILE": tmp_path / "aws-credentials",
            "BOTO_CONFIG": tmp_path / "boto-config",
            "AWS_ACCESS_KEY_ID": "MADEUP",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_REGION": "eu-west-1",
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, str(value))
        yield endpoint


def bedrock(**settings):
    return open_brain("bedrock", config_for(None, brain={"model": MODEL, **settings}))


def answer(brain, history=(), images=(), **more):
    brain.check()
    return "".join(brain.answer(Request("hello", images, history, Pauses(), None, "In the hall.", **more)))


def failure(brain):
    with pytest.raises(BrainError) as caught:
        answer(brain)
    return str(caught.value)


def test_a_signed_request_holds_the_conversation_and_only_the_answer_comes_back(aws):
    aws.replies = [[delta(reasoningContent={"text": "hmm"}), *says("<thinking>hm</thinking>H", "i")]]
    past = [("assistant", "stray"), ("user", "a"), ("assistant", " "), ("user", "b"), ("assistant", "c")]
    history = tuple(Utterance.model_construct(role=role, content=text) for role, text in past)
    picture = Attachment(media_type="image/png", data="AAAA")
    assert answer(bedrock(prompt="Be brief."), history, (picture,)) == "Hi"
    path, signature = aws.heads[0]
    assert path == "/model/eu.anthropic.claude-test-v1%3A0/converse-stream"
    assert "Credential=MADEUP/" in signature and "/eu-west-1/bedrock/" in signature
    image = {"image": {"format": "png", "source": {"bytes": "AAAA"}}}
    assert aws.asked[0] == {
        "system": [{"text": "Be brief.\n\nIn the hall."}],
        "messages": [
            {"role": "user", "content": [{"text": "a"}, {"text": "b"}]},
            {"role": "assistant", "content": [{"text": "c"}]},
            {"role": "user", "content": [{"text": "hello"}, image]},
        ],
    }


def test_a_model_that_reads_them_gets_documents_and_sound(aws):
    assert bedrock().takes_documents and not bedrock(model="meta.other").takes_documents
    aws.replies = [says("Hi")]
    pdf = Attachment(name="my.file.pdf", media_type="application/pdf", data="AAAA")
    sound = Attachment(media_type="audio/mpeg", data="AAAA")
    assert answer(bedrock(reads="document, sound"), documents=(pdf,), sounds=(sound,)) == "Hi"
    assert aws.asked[0]["messages"][0]["content"][1:] == [
        {"document": {"format": "pdf", "name": "Document 1", "source": {"bytes": "AAAA"}}},
        {"audio": {"format": "mp3", "source": {"bytes": "AAAA"}}},
    ]


def test_a_lasting_failure_is_named_and_a_passing_one_is_tried_again(aws):
    brain, busy = bedrock(), (429, "ThrottlingException", "Slow down")
    throttled = frame("throttlingException", {"message": "Slow down"}, "exception")
    for replies, said in [
        ([(403, "AccessDeniedException", "Not yours")], "may use this model (Not yours)"),
        ([(403, "InvalidSignatureException", "Bad. The Canonical String token")], "credentials (Bad.)"),
        ([(400, "ValidationException", "No such id")], "refused the request (No such id)"),
        ([[delta(text="Well"), end("guardrail_intervened")]], "guardrail"),
        ([[delta(text="Well"), throttled]], "too many requests (Slow down)"),
        ([[delta(text="Well")]], "broke its answer off"),
        ([says()], "empty answer"),
        ([busy] * 4, "too many requests"),
    ]:
        aws.replies = replies
        assert said in failure(brain) and not aws.replies
    for first in (busy, (502, "", ""), [throttled], [], [delta(text="No")[:-4] + b"oops"]):
        aws.replies = [first, says("Hi")]
        assert answer(brain) == "Hi"


def test_what_is_missing_is_named_and_is_found_with_no_restart(aws, monkeypatch, tmp_path):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"):
        monkeypatch.delenv(name)
    brain = bedrock()
    assert "no region" in failure(brain)
    (tmp_path / "aws-config").write_text("[default]\nregion = us-west-2\n")
    assert "no credentials" in failure(brain)
    keys = "[default]\naws_access_key_id = FILED\naws_secret_access_key = made-up\n"
    (tmp_path / "aws-credentials").write_text(keys)
    aws.replies = [says("Hi"), (403, "AccessDeniedException", "Bad made-up-bearer")]
    assert answer(brain) == "Hi" and "FILED/" in aws.heads[0][1] and "/us-west-2/" in aws.heads[0][1]
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "made-up-bearer")
    assert "(Bad ***)" in failure(bedrock()) and aws.heads[1][1] == "Bearer made-up-bearer"
    monkeypatch.setenv("AWS_PROFILE", "nobody")
    assert "profile (nobody)" in failure(bedrock())
    assert "brain.model" in failure(bedrock(model=None))
    monkeypatch.setitem(sys.modules, "boto3", None)
    assert "the extra `bedrock`" in failure(bedrock())


@pytest.mark.slow
def test_embody_run_streams_stops_and_changes_a_file_once_approved(aws, mosquitto, tmp_path):
    note = tmp_path / "notes" / "list.md"
    note.parent.mkdir()
    note.write_text("- eggs\n")
    thought = [delta(reasoningContent=each) for each in ({"text": "h"}, {"text": "m"}, {"signature": "s"})]
    use = [*thought, delta(1, text="On it."), *calls("append_to_file", 2, path="list.md", content="- milk")]
    aws.replies = [SILENCE, [delta(text="Once upon"), SILENCE], *[[*use, end("tool_use")], says("Done.")] * 2]
    config = tmp_path / "config.yaml"
    config.write_text(
        f"brain: {{name: bedrock, model: '{MODEL}', file_tools: true, folder: notes}}\n"
        "agent: {allow_approve: true, trust_anonymous_broker: true}\n"
    )
    running = Serving("run", "--config", config, "--only", "face", url=mosquitto.url)
    with Spy(mosquitto.port) as spy, running:
        spy.wait_for_agent()
        silent = spy.ask("one")
        wait_until(lambda: aws.asked, 60)
        spy.send("cmd/stop", "stop")
        assert spy.answer(silent)["stopped"]
        slow = spy.ask("two")
        wait_until(lambda: any(each["text"] for each in spy.pieces(slow)), 60)
        spy.send("cmd/stop", "stop")
        assert spy.answer(slow)["stopped"] and aws.was_hung_up_on.wait(20)

        for choice, text in (("deny", "- eggs\n"), ("approve", "- eggs\n- milk\n")):
            ask = spy.ask("add milk")
            question = spy.question()
            assert question["text"] == "Add to the end of list.md:\n- milk"
            spy.send("cmd/answer", {"id": question["id"], "choice": choice})
            assert spy.answer(ask)["text"] == "On it.\n\nDone." and note.read_text() == text
            wait_until(lambda: not json.loads(spy.latest("snapshot")).get("question"))
    assert note.with_name("list.md.bak").read_text() == "- eggs\n"
    *_, called, result = aws.asked[-1]["messages"]
    assert called["content"][0] == {"reasoningContent": {"reasoningText": {"text": "hm", "signature": "s"}}}
    assert called["content"][2]["toolUse"]["input"] == {"path": "list.md", "content": "- milk"}
    assert "Changed list.md" in result["content"][0]["toolResult"]["content"][0]["text"]
