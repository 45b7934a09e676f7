"""The three vendors' APIs on loopback, playing a script."""

from __future__ import annotations

import json
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .other_apis import chat_chunks, chat_completion, gemini_response, responses_events
from .script import DEFAULT_REPLY_TEXT, Json, Reply, mentions, offers_tools, say

PORT = 8642  # always free, since each run has a network of its own
URL = f"http://127.0.0.1:{PORT}"


class MockApi(ThreadingHTTPServer):
    """A model API on loopback that plays a script and records every request."""

    def __init__(self, replies: Sequence[Reply]) -> None:
        super().__init__(("127.0.0.1", PORT), _MockHandler)
        self.requests: list[Json] = []
        self._pending = list(replies)
        self._lock = threading.Lock()

    def take_reply(self, body: Json) -> Reply:
        messages = body.get("messages") or body.get("input") or body.get("contents", [])
        answered = [i for i, message in enumerate(messages) if message.get("role") in ("assistant", "model")]
        newest_turn = messages[answered[-1] + 1 :] if answered else messages
        with self._lock:
            for index, reply in enumerate(self._pending):
                if mentions(newest_turn, reply.when) if reply.when else offers_tools(body):
                    return self._pending.pop(index)
        return say(DEFAULT_REPLY_TEXT)


class _MockHandler(BaseHTTPRequestHandler):
    server: MockApi

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        self.server.requests.append({"time": time.time(), "path": self.path, "body": body})
        route = self.path.split("?")[0]
        try:
            if route == "/v1/messages":
                self._answer(body, self.server.take_reply(body))
            elif route == "/v1/messages/count_tokens":
                self._send_json(200, {"input_tokens": 100})
            elif route == "/v1/responses":
                reply = self.server.take_reply(body)
                self._stream(reply, responses_events(reply))
            elif route == "/v1/chat/completions":
                self._chat(body, self.server.take_reply(body))
            elif route.endswith(":streamGenerateContent"):
                reply = self.server.take_reply(body)
                self._stream(reply, [gemini_response(reply)])
            elif route.endswith(":generateContent"):
                self._send_json(200, gemini_response(self.server.take_reply(body)))
            else:
                self.send_error(404)
        except ConnectionError:
            pass  # the client was interrupted

    def _answer(self, body: Json, reply: Reply) -> None:
        if reply.error is not None:
            self._send_json(reply.status, {"type": "error", "error": reply.error})
            return
        message = _build_message(body.get("model", "mock"), reply)
        if not body.get("stream"):
            self._send_json(200, message)
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in _stream_events(message):
            if event["type"] == "content_block_stop":
                time.sleep(reply.stall_s)
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def _chat(self, body: Json, reply: Reply) -> None:
        completion = chat_completion(body.get("model", "mock"), reply)
        if reply.error is not None:
            self._stream(reply, [])
        elif body.get("stream"):
            self._stream(reply, chat_chunks(completion))
            self.wfile.write(b"data: [DONE]\n\n")
        else:
            self._send_json(200, completion)

    def _stream(self, reply: Reply, events: Iterable[Json]) -> None:
        if reply.error is not None:
            self._send_json(reply.status, {"error": {"code": reply.status, **reply.error}})
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        time.sleep(reply.stall_s)
        for event in events:
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def _send_json(self, status: int, payload: Json) -> None:
        data = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(data)


def _build_message(model: str, reply: Reply) -> Json:
    blocks = [
        {"id": f"toolu_{uuid.uuid4().hex[:24]}", **block} if block["type"] == "tool_use" else block
        for block in reply.blocks
    ]
    uses_tool = any(block["type"] == "tool_use" for block in blocks)
    return {
        "id": f"msg_{uuid.uuid4().hex[:24]}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": "tool_use" if uses_tool else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": 10},
    }


def _stream_events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            opening = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            opening = {**block, "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}
