"""A stand-in for an ACP agent. Its argument is JSON: its name, the pieces that it says, and how it ends."""

import json
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def serve(name, pieces, end):
    for line in sys.stdin:
        call = json.loads(line)
        if call["method"] == "initialize":
            send(id=call["id"], result={"protocolVersion": 1, "agentInfo": {"name": name, "version": "0"}})
        elif call["method"] == "session/new":
            send(id=call["id"], result={"sessionId": "s"})
        elif call["method"] == "session/prompt":
            for kind, text in [("thought", "hmm"), *(("message", piece) for piece in pieces)]:
                update = {"sessionUpdate": f"agent_{kind}_chunk", "content": {"type": "text", "text": text}}
                send(method="session/update", params={"sessionId": "s", "update": update})
            send(id=call["id"], **end)


if __name__ == "__main__":
    serve(*json.loads(sys.argv[1]))
