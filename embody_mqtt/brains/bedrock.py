"""A language model on Amazon Bedrock, through AWS's SDK and its usual credentials and region."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from typing import Any

from embody_mqtt.brains import bedrock_messages
from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.chat_model import NAME_A_MODEL, ChatModel
from embody_mqtt.brains.chat_replies import Round, ServiceError
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError

_POLL_SECONDS = 0.05
_CONNECT_SECONDS = 10


class Bedrock(ChatModel):
    def __init__(self, name: str, config: Config) -> None:
        self._model, self._url = config.brain.model or "", config.brain.base_url
        is_known = any(maker in self._model for maker in ("anthropic.claude", "amazon.nova"))
        reads_documents = is_known and "micro" not in self._model
        super().__init__(name, config, ("image", "document") if reads_documents else ("image",))
        self._client: Any = None
        # The SDK reads it by itself. It is here to be kept out of errors.
        self._key = os.environ.get("AWS_BEARER_TOKEN_BEDROCK", "")

    def check(self) -> None:
        """It leaves the credentials alone, since finding them may take the network."""
        if not find_spec("boto3"):
            raise BrainError("boto3 is missing; install the extra `bedrock`")
        if not self._model:
            raise BrainError(f"{self._name} has no default model; {NAME_A_MODEL}")
        super().check()

    def _try(self, request: Request, earlier: Sequence[Round], this: Round) -> Iterator[str]:
        body = bedrock_messages.body(self._system(request), request, earlier, self._tools)
        with closing(_Call(partial(self._converse, body))) as call:
            yield from bedrock_messages.words(call.events(request.stopped), this)

    def _converse(self, body: dict[str, Any]) -> Any:
        import boto3
        from botocore.config import Config as Options

        options = Options(
            connect_timeout=_CONNECT_SECONDS,
            read_timeout=self._timeout,
            # The SDK's own further tries would not heed a stop.
            retries={"total_max_attempts": 1},
        )
        # AWS's other tools put this variable first, and boto3 does not read it.
        region = os.environ.get("AWS_REGION") or None
        if not (client := self._client):
            session = boto3.Session(region_name=region)
            session.events.register("after-call.bedrock-runtime.ConverseStream", _add_connection)
            client = session.client("bedrock-runtime", endpoint_url=self._url, config=options)
        # Only a client that has worked is kept, so that new credentials are found with no restart.
        self._client = None
        response = client.converse_stream(modelId=self._model, **body)
        self._client = client
        return response


def _add_connection(http_response: Any, parsed: dict[str, Any], **_: object) -> None:
    """A stop needs it, since the stream's own `close` would wait for the read in progress."""
    parsed["connection"] = http_response.raw


class _Call:
    """Runs on a thread of its own, since nothing wakes the SDK while it waits for an answer to begin."""

    def __init__(self, begin: Callable[[], Any]) -> None:
        self._arrivals: SimpleQueue[dict[str, Any] | Exception | None] = SimpleQueue()
        self._is_closed = False
        self._connection: Any = None
        threading.Thread(target=self._read, args=(begin,), name="embody-bedrock", daemon=True).start()

    def events(self, stopped: threading.Event) -> Iterator[dict[str, Any]]:
        while not stopped.is_set():
            with suppress(Empty):
                arrival = self._arrivals.get(timeout=_POLL_SECONDS)
                if arrival is None:
                    return
                if isinstance(arrival, Exception):
                    raise arrival
                yield arrival

    def close(self) -> None:
        self._is_closed = True
        if self._connection is not None:
            # It may have ended already.
            with suppress(OSError, RuntimeError, ValueError):
                self._connection.shutdown()

    def _read(self, begin: Callable[[], Any]) -> None:
        try:
            with _in_plain_words(), closing((response := begin())["stream"]) as stream:
                self._connection = response["connection"]
                for event in () if self._is_closed else stream:
                    self._arrivals.put(event)
                    if self._is_closed:
                        break
            self._arrivals.put(None)
        except Exception as error:
            self._arrivals.put(error)


@contextmanager
def _in_plain_words() -> Iterator[None]:
    from botocore import exceptions as aws
    from botocore.eventstream import ParserError
    from urllib3.exceptions import HTTPError

    try:
        yield
    except aws.NoRegionError:
        raise ServiceError("has no region; set AWS_REGION, or run `aws configure`") from None
    except aws.NoCredentialsError:
        raise ServiceError(
            "has no credentials; run `aws configure`, or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK"
        ) from None
    except aws.ClientError as error:
        raise bedrock_messages.refusal(error.response) from None
    except (aws.ConnectionClosedError, HTTPError):
        raise ServiceError("dropped the connection", may_pass=True) from None
    except ParserError:
        raise ServiceError("sent a broken piece of its answer", may_pass=True) from None
    except (aws.ConnectionError, aws.HTTPClientError) as error:
        raise BrainError(f"cannot reach bedrock ({type(error).__name__})") from None
    except (aws.BotoCoreError, ValueError) as error:
        raise ServiceError("cannot be used with these AWS settings", str(error)) from None
