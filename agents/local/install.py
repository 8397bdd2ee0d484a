"""Download and convert local models, showing the size and progress in the terminal."""

import shutil
from collections.abc import Iterable
from importlib.util import find_spec

import httpx
from filelock import FileLock
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn, TransferSpeedColumn
from rich.table import Column

from agents.local.catalogue import Source, locate
from agents.local.hub import HubFile, download, hub_client, needed_files
from opensolve import paths
from opensolve.errors import Refusal

GIB = 2**30
_ONE_LINE = Column(no_wrap=True)


def install(model_ids: Iterable[str], console: Console) -> None:
    sources = list(dict.fromkeys(locate(model_id) for model_id in model_ids))
    if sources and find_spec("xllamacpp") is None:
        raise Refusal(
            "Local models need the `local` extra: install OpenSolve again with [local] after its name or path. "
            "Or set a provider key such as OPENAI_API_KEY, or load a roster."
        )
    missing = [source for source in sources if source.repository and not source.path.exists()]
    if not missing:
        return
    try:
        paths.models_folder().mkdir(parents=True, exist_ok=True)
        with FileLock(paths.models_folder() / "install.lock"), hub_client() as hub:
            plan = {source: needed_files(hub, source) for source in missing if not source.path.exists()}
            size = sum(file.size for files in plan.values() for file in files)
            console.print(f"Downloading {size / GIB:.1f} GiB from Hugging Face into {paths.models_folder()}.")
            console.print("This happens once. If you stop it, it resumes where it was.")
            for source, files in plan.items():
                _install_one(hub, source, files, console)
    except httpx.HTTPStatusError as error:
        raise Refusal(
            f"Hugging Face answered {error.response.status_code} for {error.request.url.path}. "
            "Check the model's id, and set HF_TOKEN if it is gated."
        ) from None
    except httpx.HTTPError as error:
        raise Refusal(
            f"The download failed ({error}). Run the command again to resume, or set a provider key or load a roster."
        ) from None
    except OSError as error:
        raise Refusal(f"Cannot write to {paths.models_folder()} ({error.strerror}). Set OPENSOLVE_MODELS.") from None


def _install_one(hub: httpx.Client, source: Source, files: list[HubFile], console: Console) -> None:
    from agents.local.convert import check_convertible, convert  # needs the `local` extra

    folder = source.path.with_suffix(".download")
    folder.mkdir(parents=True, exist_ok=True)
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn(binary_units=True, table_column=_ONE_LINE)
    with Progress(*columns, TransferSpeedColumn(), TimeRemainingColumn(), console=console) as bars:
        bar = bars.add_task(source.repository.partition("/")[2], total=sum(file.size for file in files))
        done = 0
        for file in sorted(files, key=lambda file: file.size):
            stored = download(hub, file, folder, lambda here: bars.update(bar, completed=done + here))  # noqa: B023
            if file.name == "config.json":
                check_convertible(stored, source.repository)  # before the weights are fetched
            done += file.size
    if stored.suffix != ".gguf":
        console.print("Converting it for this machine. That can take a minute.")
        stored = convert(folder, source.quantisation)
    stored.replace(source.path)
    shutil.rmtree(folder)
