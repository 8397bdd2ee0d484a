"""OpenAI-compatible chat completions, in the dialects that `runtimes` describes."""

import json
import re

from opensolve.providers.errors import error_from_response
from opensolve.providers.types import Endpoint, Json, Prompt, Reply, ToolCall, Usage

COMPLETE = {"stop", "eos"}
TRUNCATED = {"length", "model_length"}
REFUSED = {"content_filter"}
CALLING = {"tool_calls"}

# Servers of open models read these as the end of a turn, wherever they stand.
_CONTROL_TOKEN = re.compile(r"<(?=[|｜][\w▁]{1,40}[|｜]>|(?:start|end)_of_turn>)|\[(?=/?INST\])")


def headers(api_key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {api_key}"} if api_key else {}


def request(endpoint: Endpoint, prompt: Prompt) -> tuple[str, Json]:
    runtime = endpoint.runtime
    messages: list[Json] = [{"role": "system", "content": prompt.system}] if prompt.system else []
    messages += [{"role": m.role, "content": _defused(m.text)} for m in prompt.messages]
    for turn in prompt.turns:
        messages.append({"role": "assistant", "content": turn.text, **turn.parts[0], "tool_calls": turn.parts[1:]})
        messages += [
            {"role": "tool", "tool_call_id": call.id, "content": _defused(result)} for call, result in turn.results
        ]
    body: Json = {
        "model": endpoint.model,
        "messages": messages,
        "stream": True,
        runtime.token_limit_field: prompt.max_tokens,
    }
    if runtime.asks_for_usage:
        body["stream_options"] = {"include_usage": True}
    if prompt.temperature is not None:
        body["temperature"] = prompt.temperature
    if prompt.tools:
        body["tools"] = [{"type": "function", "function": vars(tool)} for tool in prompt.tools]
    if prompt.top_logprobs:
        body |= {"logprobs": True, "top_logprobs": prompt.top_logprobs}
    if prompt.schema and runtime.takes_schema:
        schema = {"name": "reply", "schema": prompt.schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif prompt.schema:
        body["response_format"] = {"type": "json_object"}
    return "/chat/completions", body


def read(event: Json, endpoint: Endpoint, reply: Reply) -> None:
    groq = event.get("x_groq") or {}
    if groq.get("error"):
        raise error_from_response(200, {}, groq)
    if usage := event.get("usage") or groq.get("usage"):
        _read_usage(usage, endpoint, reply)
    if event.get("choices"):
        _read_choice(event["choices"][0], reply)


def tool_calls(parts: list[Json]) -> list[ToolCall]:
    for number, part in enumerate(parts[1:]):
        part.pop("index", None)
        part["id"] = part["id"] or f"call{number:05}"  # Mistral wants nine letters and digits
        part["function"]["arguments"] = part["function"]["arguments"] or "{}"
    return [ToolCall(part["id"], part["function"]["name"], part["function"]["arguments"]) for part in parts[1:]]


def _defused(text: str) -> str:
    return _CONTROL_TOKEN.sub("\\g<0>\u200b", text)


def _read_parts(delta: Json, parts: list[Json]) -> None:
    """The first part is the reasoning, which DeepSeek and OpenRouter want back. The rest are the calls."""
    parts[:1] = parts[:1] or [{}]
    for name, empty in (("reasoning_content", ""), ("reasoning_details", [])):
        if delta.get(name):
            parts[0][name] = parts[0].get(name, empty) + delta[name]
    for piece in delta.get("tool_calls") or []:
        # Some servers send no index, or the same one for every call.
        same = (
            p
            for p in reversed(parts[1:])
            if p["index"] == piece.get("index") and piece.get("id") in (None, "", p["id"])
        )
        if (call := next(same, None)) is None:
            call = {"index": piece.get("index"), "id": piece.get("id"), "type": "function"}
            parts.append(call := call | {"function": {"name": "", "arguments": ""}})
        function = piece.get("function") or {}
        arguments = function.get("arguments") or ""
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if "extra_content" in piece:  # Gemini's signature
            call["extra_content"] = piece["extra_content"]


def _read_choice(choice: Json, reply: Reply) -> None:
    if choice.get("error"):
        raise error_from_response(200, {}, choice)
    delta = choice.get("delta") or choice.get("message") or {}
    content = delta.get("content")
    if isinstance(content, list):  # Mistral mixes text and thinking
        content = "".join(part["text"] for part in content if part["type"] == "text")
    reply.add(content)
    if reply.parts is not None:
        _read_parts(delta, reply.parts)
    reply.refused |= bool(delta.get("refusal"))
    reply.stop_reason = choice.get("finish_reason") or reply.stop_reason
    tokens = (choice.get("logprobs") or {}).get("content")
    if tokens and not reply.logprobs:
        reply.logprobs = {str(top["token"]): float(top["logprob"]) for top in tokens[0]["top_logprobs"] or []}


def _read_usage(usage: Json, endpoint: Endpoint, reply: Reply) -> None:
    if usage.get("prompt_tokens") is None or usage.get("completion_tokens") is None:
        return
    output = usage["completion_tokens"]
    if endpoint.runtime.output_omits_reasoning:
        output += (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
    reply.usage = Usage(usage["prompt_tokens"], output, cached or 0)
    if isinstance(usage.get("cost"), int | float) and 0 <= usage["cost"] < 1000:
        reply.cost = usage["cost"]
