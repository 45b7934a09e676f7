"""A scripted reply as the clients other than Claude Code expect it."""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Iterator

from .script import Json, Reply


def responses_events(reply: Reply) -> Iterator[Json]:
    """OpenAI's Responses API."""
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    for block in reply.blocks:
        yield {"type": "response.output_item.done", "item": _responses_item(block)}
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 10, "total_tokens": reply.input_tokens + 10}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def _responses_item(block: Json) -> Json:
    unique = uuid.uuid4().hex
    if block["type"] == "text":
        content = [{"type": "output_text", "text": block["text"]}]
        return {"type": "message", "id": f"msg_{unique}", "role": "assistant", "content": content}
    namespace, _, name = block["name"].rpartition(".")
    call = {"call_id": f"call_{unique}", "name": name, **({"namespace": namespace} if namespace else {})}
    if "freeform" in block["input"]:
        return {"type": "custom_tool_call", **call, "input": block["input"]["freeform"]}
    return {"type": "function_call", **call, "arguments": json.dumps(block["input"])}


def chat_completion(model: str, reply: Reply) -> Json:
    """OpenAI's Chat Completions API."""
    text = "".join(block["text"] for block in reply.blocks if block["type"] == "text")
    uses = [block for block in reply.blocks if block["type"] == "tool_use"]
    message: Json = {"role": "assistant", "content": text or None}
    if uses:
        message["tool_calls"] = [_chat_tool_call(index, block) for index, block in enumerate(uses)]
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if uses else "stop"}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": 10,
            "total_tokens": reply.input_tokens + 10,
        },
    }


def chat_chunks(completion: Json) -> Iterator[Json]:
    """The same as a stream: the whole message, then why it ended."""
    [choice] = completion["choices"]
    chunk = {**completion, "object": "chat.completion.chunk"}
    yield {
        **chunk,
        "usage": None,
        "choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}],
    }
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}


def _chat_tool_call(index: int, block: Json) -> Json:
    function = {"name": block["name"], "arguments": json.dumps(block["input"])}
    return {"index": index, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}


def gemini_response(reply: Reply) -> Json:
    """Google's generateContent."""
    parts = [
        {"text": block["text"]}
        if block["type"] == "text"
        else {"functionCall": {"name": block["name"], "args": block["input"]}}
        for block in reply.blocks
    ]
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": reply.input_tokens, "totalTokenCount": reply.input_tokens + 10},
    }
