"""The names by which a model might give itself away."""

import re
from collections.abc import Iterable

_ASSISTANTS = (
    "Bard, ChatGLM, ChatGPT, Claude, Command R, Copilot, DeepSeek, Doubao, ERNIE, Gemini, Gemma, GLM, GPT, Granite, "
    "Grok, Hermes, Hunyuan, Kimi, Le Chat, Llama, MiniMax, Mistral, Mixtral, Nemotron, Nova, OLMo, Phi, Qwen, QwQ, "
    "SmolLM, Tongyi, Tongyi Qianwen, Vicuna, 通义千问, 通义, 千问, 文心一言, 豆包, 混元, 智谱清言, 讯飞星火, "
    "通義千問, 通義, 千問"
)
_LABS = (
    "Ai2, Alibaba, Amazon, Anthropic, Baidu, ByteDance, Cohere, DeepMind, Google, Hugging Face, HuggingFace, IBM, "
    "LMSYS, Meta, Microsoft, Moonshot, Nous Research, NVIDIA, Open AI, OpenAI, Perplexity, Tencent, xAI, Zhipu, "
    "阿里巴巴集团, 阿里巴巴, 阿里云, 阿里, 通义实验室, 百度, 深度求索, 月之暗面, 智谱, 字节跳动, 腾讯, 科大讯飞, 谷歌, "
    "微软, 阿里雲, 騰訊, 字節跳動, 智譜"
)
KNOWN_NAMES = frozenset(f"{_ASSISTANTS}, {_LABS}".lower().split(", "))

# What may follow a name as part of it: "GPT-4o", "Claude 3.5 Sonnet", "Alibaba Cloud".
_TIERS = (
    "AI|Bot|Cloud|Code|DeepMind|Fable|Flash|Group|Haiku|Inc|Instruct|Labs?|Large|Max|Mini|Opus|PBC|Pro|Research|Sonnet"
)
# Each part runs to the end of its word, so there is only one way to match a long run of digits.
_PART = rf"(?:[-_:.]?\d[a-z0-9]{{0,12}}|[-_][a-z][a-z0-9]{{0,12}}| \d[a-z0-9]{{0,3}}| (?:{_TIERS}))(?![a-z0-9])"
_SUFFIX = rf"(?:(?<=[^\x00-\x7f])AI)?(?:{_PART}){{0,8}}"


def name_pattern(names: Iterable[str]) -> str:
    """A regular expression for any of the names, with its version. Compile it with re.ASCII and re.IGNORECASE."""
    alternatives = "|".join(re.escape(name) for name in sorted(names, key=lambda name: (-len(name), name)))
    return rf"(?:(?<![a-z0-9])|(?=[^\x00-\x7f]))(?:{alternatives}){_SUFFIX}(?:(?![a-z0-9])|(?<=[^\x00-\x7f]))"


def own_names(*identity: str) -> frozenset[str]:
    """An agent's name, model id and lab, with the known names inside them: "claude" for "claude-sonnet-5"."""
    given = {part.lower().strip() for name in identity for part in (name, name.rpartition("/")[2])}
    words = {word for name in given for word in re.findall(r"[a-z]+", name)}
    return frozenset(name for name in given if len(name) > 1) | (words & KNOWN_NAMES)
