"""The words that describe providers and models."""

from typing import Literal

from yarl import URL

Format = Literal["chat", "responses", "messages", "gemini"]
Vendor = Literal[
    "openai", "anthropic", "google", "openrouter", "deepseek", "groq", "mistral", "xai", "ollama", "custom"
]
Thinking = Literal["none", "effort", "adaptive", "budget", "level"]
Input = Literal["text", "image", "pdf", "audio", "video"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
CapField = Literal["max_tokens", "max_completion_tokens"]

VENDOR_DOMAINS: dict[str, Vendor] = {
    "openai.com": "openai",
    "openai.azure.com": "openai",
    "anthropic.com": "anthropic",
    "googleapis.com": "google",
    "openrouter.ai": "openrouter",
    "deepseek.com": "deepseek",
    "groq.com": "groq",
    "mistral.ai": "mistral",
    "x.ai": "xai",
}
OLLAMA_PORT = 11434


def vendor_at(address: str) -> Vendor:
    url = URL(address)
    for domain, vendor in VENDOR_DOMAINS.items():
        if f".{url.host}".endswith(f".{domain}"):
            return vendor
    return "ollama" if url.port == OLLAMA_PORT else "custom"
