"""The GGUF file behind `--model local`: from a path, or from Hugging Face with the user's consent."""

import os
import re
from pathlib import Path

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models.seat import Confirm, Notify
from paircoder_rtl.verdict import clip

DEFAULT = "ggml-org/gpt-oss-20b-GGUF:gpt-oss-20b-mxfp4"
USUAL_QUANTIZATION = "q4_k_m"
CONSENT = "PAIRCODER_DOWNLOAD_MODEL"
_ON_HUB = re.compile(r"(\w[\w.-]*/[\w.-]+)(?::(.+))?")
_ENDING = re.compile(r"(-\d{5}-of-\d{5})?\.gguf$", re.IGNORECASE)


def find_weights(source: str, notify: Notify, confirm: Confirm) -> Path:
    """`source` is a path, `OWNER/REPOSITORY`, or that and `:` and the end of a file's name."""
    path = Path(source or DEFAULT).expanduser()
    on_hub = _ON_HUB.fullmatch(source or DEFAULT)
    if on_hub and not path.exists() and not _ENDING.search(on_hub[1]):
        repository, wanted = on_hub[1], on_hub[2] or ""
        path = _in_cache(repository, wanted) or _download(repository, wanted, notify, confirm)
    try:
        with path.open("rb") as file:
            is_gguf = file.read(4) == b"GGUF"
    except OSError as error:
        raise InputError(
            f"cannot read the model {path}: {error.strerror}. Use local:FILE.gguf or local:OWNER/REPOSITORY"
        ) from error
    if not is_gguf:
        raise InputError(f"{path} is not a GGUF file, the only format that llama.cpp runs")
    return path.absolute()


def _models(names: list[str], wanted: str) -> dict[str, list[str]]:
    """The files of each model whose name ends as wanted. A large model comes in several."""
    models: dict[str, list[str]] = {}
    for name in sorted(names):
        stem = _ENDING.sub("", name)
        if stem != name and "mmproj" not in stem and stem.lower().endswith(_ENDING.sub("", wanted).lower()):
            models.setdefault(stem, []).append(name)
    exact = {stem: files for stem, files in models.items() if stem.lower() == wanted.lower()}
    usual = {stem: files for stem, files in models.items() if stem.lower().endswith(USUAL_QUANTIZATION)}
    return exact or usual or models


def _in_cache(repository: str, wanted: str) -> Path | None:
    """A model that was downloaded before needs no network."""
    from huggingface_hub import constants

    for snapshot in Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}").glob(
        "snapshots/*"
    ):
        names = [path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*") if path.is_file()]
        for files in _models(names, wanted).values():
            parts = re.search(r"-of-(\d{5})\.", files[0])
            if len(files) == (int(parts[1]) if parts else 1):
                return snapshot / files[0]
    return None


def _download(repository: str, wanted: str, notify: Notify, confirm: Confirm) -> Path:
    import huggingface_hub as hub

    try:
        names = [file.rfilename for file in hub.model_info(repository).siblings or ()]
        models = _models(names, wanted)
        if len(models) != 1:
            offered = ", ".join(sorted({_ENDING.sub("", name) for name in names if _ENDING.search(name)}))
            raise InputError(
                f"name one GGUF file, as local:{repository}:NAME. That repository has: {offered or 'none'}"
            )
        [(model, files)] = models.items()
        size = sum(hub.get_hf_file_metadata(hub.hf_hub_url(repository, name)).size or 0 for name in files)
        what = f"{model} from {repository} on Hugging Face ({size / 1e9:.1f} GB, and as much memory to run)"
        if os.environ.get(CONSENT) != "1" and not confirm(f"Download {what}?"):
            raise UnavailableError(f"the local model needs a download of {what}. Set {CONSENT}=1 to allow it")
        notify(f"downloading {what}")
        paths = [hub.hf_hub_download(repository, name) for name in files]
    except (InputError, UnavailableError):
        raise
    except Exception as error:  # the hub's client raises errors of whichever HTTP library it uses
        raise UnavailableError(
            f"cannot get {repository} from Hugging Face: {clip(' '.join(str(error).split()), 300)}. "
            "With a GGUF file at hand, use --model local:FILE.gguf"
        ) from error
    return Path(paths[0])
