"""Download from Hugging Face. Its own client is not used, because that cannot resume an interrupted download."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import httpx

from agents.local.catalogue import Source
from opensolve.errors import Refusal

TRIES = 3
_FOR_CONVERSION = {"config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"}


@dataclass(frozen=True)
class HubFile:
    name: str
    url: str
    size: int
    sha256: str | None


def hub_client() -> httpx.Client:
    token = os.environ.get("HF_TOKEN", "").strip()
    return httpx.Client(
        base_url=os.environ.get("HF_ENDPOINT") or "https://huggingface.co",
        headers={"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {token}"} if token else {}),
        follow_redirects=True,
        timeout=httpx.Timeout(120, connect=15),
    )


def needed_files(hub: httpx.Client, source: Source) -> list[HubFile]:
    """One GGUF file if the repository has any, otherwise the weights and the files needed to convert them."""
    listing = hub.get(f"/api/models/{source.repository}/tree/{source.revision}").raise_for_status().json()
    files = [
        HubFile(
            entry["path"],
            f"/{source.repository}/resolve/{source.revision}/{quote(entry['path'])}",
            entry["size"],
            entry.get("lfs", {}).get("oid"),
        )
        for entry in listing
        if entry["type"] == "file" and Path(entry["path"]).name == entry["path"]
    ]
    ready = [file for file in files if file.name.endswith(".gguf") and source.file in ("", file.name)]
    if ready:
        return [min(ready, key=lambda file: ("q4_k_m" not in file.name.lower(), "q8_0" not in file.name.lower()))]
    if source.file or not any(file.name.endswith(".safetensors") for file in files):
        raise Refusal(f"{source.repository} has no {source.file or 'GGUF or safetensors file'}.")
    return [file for file in files if file.name in _FOR_CONVERSION or file.name.endswith(".safetensors")]


def download(hub: httpx.Client, file: HubFile, folder: Path, progress: Callable[[int], None]) -> Path:
    """Download or resume a file, and verify it. `progress` is called with the number of bytes so far."""
    target = folder / file.name
    target.touch()
    for tries_left in reversed(range(TRIES)):
        try:
            _append_rest(hub, file, target, progress)
            break
        except httpx.TransportError:
            if not tries_left:
                raise
    with target.open("rb") as stored:
        intact = not file.sha256 or hashlib.file_digest(stored, "sha256").hexdigest() == file.sha256
    if not intact or target.stat().st_size != file.size:
        target.unlink()
        raise Refusal(f"The download of {file.name} was damaged and has been removed. Run the command again.")
    return target


def _append_rest(hub: httpx.Client, file: HubFile, target: Path, progress: Callable[[int], None]) -> None:
    have = target.stat().st_size
    progress(have)
    if have >= file.size:
        return
    with hub.stream("GET", file.url, headers={"Range": f"bytes={have}-"} if have else {}) as response:
        response.raise_for_status()
        with target.open("ab" if response.status_code == 206 else "wb") as stored:
            for chunk in response.iter_bytes():
                stored.write(chunk)
                progress(stored.tell())
