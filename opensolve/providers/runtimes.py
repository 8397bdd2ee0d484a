"""What differs between providers, as data."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Runtime:
    protocol: Literal["chat", "responses", "anthropic", "gemini", "moderation"] = "chat"
    default_url: str = ""
    key_variable: str = ""
    price_list: str | None = None  # the provider's id in genai-prices
    free: bool = False  # runs on the operator's own hardware

    # Dialects of the chat protocol.
    token_limit_field: str = "max_tokens"
    asks_for_usage: bool = True
    takes_schema: bool = True
    output_omits_reasoning: bool = False

    def address(self, base_url: str = "") -> str:
        """Complete a bare host, as the providers' own SDKs take it, with this runtime's usual path."""
        url = (base_url or self.default_url).rstrip("/")
        return url if urlsplit(url).path else url + urlsplit(self.default_url).path


RUNTIMES = {
    "openai-compatible": Runtime(),
    "openai": Runtime("responses", "https://api.openai.com/v1", "OPENAI_API_KEY", "openai"),
    "anthropic": Runtime("anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "anthropic"),
    "google": Runtime("gemini", "https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY", "google"),
    "groq": Runtime(
        "chat",
        "https://api.groq.com/openai/v1",
        "GROQ_API_KEY",
        "groq",
        token_limit_field="max_completion_tokens",
        asks_for_usage=False,
    ),
    "xai": Runtime("chat", "https://api.x.ai/v1", "XAI_API_KEY", "x-ai", output_omits_reasoning=True),
    "mistral": Runtime("chat", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral", asks_for_usage=False),
    "deepseek": Runtime("chat", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek", takes_schema=False),
    "openrouter": Runtime("chat", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter"),
    "moderation": Runtime("moderation", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "ollama": Runtime("chat", "http://localhost:11434/v1", free=True),
    "vllm": Runtime("chat", "http://localhost:8000/v1", free=True),
    "llama.cpp": Runtime("chat", "http://127.0.0.1:9931/v1", free=True),
    "local": Runtime(free=True),
}
