"""Load a transformer from the Hugging Face hub or a folder."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

from ..util.errors import EncoderError, first_line
from ..util.files import cache_root, replacing, write_bytes
from ..util.torch_state import own_randomness
from .protocol import TRANSFORMER, EncoderSpec

_LAYER_NUMBER = re.compile(r"\.(\d+)\.")
_LONGEST_TIMEOUT = 86_400  # seconds
_WEIGHTS = "model.safetensors"
_FILES = ["config.json", "token*.json", "vocab.*", "merges.txt", _WEIGHTS]  # copied in this order


def fingerprint(module: torch.nn.Module, depth: int) -> str:
    """A digest of samples from every weight up to `depth`, quick enough to take for each batch.

    Names do not identify an encoder: a tuned one keeps its name.
    """
    samples = []
    for name, weights in sorted(module.named_parameters(), key=lambda named: named[0]):
        layer = _LAYER_NUMBER.search(name)
        if "pooler" not in name and (layer is None or int(layer[1]) < depth):
            samples.append(weights.detach().flatten()[:: weights.numel() // 61 + 1])
    return hashlib.sha256(torch.cat(samples).float().cpu().numpy().tobytes()).hexdigest()[:32]


def checksum(module: torch.nn.Module, tokenizer: Tokenizer) -> str:
    """Of the values and not the files, so that a copy which was saved again still passes."""
    digest = hashlib.sha256(json.dumps(sorted(tokenizer.get_vocab().items())).encode())
    for name, weights in sorted(module.named_parameters(), key=lambda named: named[0]):
        if "pooler" not in name:
            digest.update(weights.detach().contiguous().numpy().data)
    return digest.hexdigest()


def pinned(spec: EncoderSpec) -> EncoderSpec:
    """Bound to the weights that its name stands for now."""
    if spec.kind != TRANSFORMER:
        return spec
    module, tokenizer = load_checkpoint(spec)
    folder = Path(_locate(spec))
    return replace(
        spec,
        fingerprint=fingerprint(module, spec.depth),
        checksum=checksum(module, tokenizer),
        revision=folder.name if folder.parent.name == "snapshots" else spec.revision,
    )


def load_checkpoint(spec: EncoderSpec) -> tuple[Any, Tokenizer]:
    """The float32 transformer, cut after the last layer that is used, and its tokenizer."""
    from transformers import AutoModel, AutoTokenizer

    folder = _locate(spec)
    try:
        with _quietly(), own_randomness(0):  # a missing pooler gets random weights
            module, report = AutoModel.from_pretrained(
                folder,
                num_hidden_layers=spec.depth,
                dtype=torch.float32,
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # transformers and safetensors share no base class
        raise _unavailable(spec.name, error) from error
    lacks_weights = any("pooler" not in key for key in report["missing_keys"])
    if lacks_weights or spec.fingerprint not in ("", fingerprint(module, spec.depth)):
        raise EncoderError(
            f"The weights in {spec.name} are not the encoder that the model needs. "
            "Use the encoder that the model's manifest.json names."
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise EncoderError(f"{spec.name} has no tokenizer files. Copy tokenizer.json there.")
    if spec.checksum and spec.checksum != checksum(module, tokenizer.backend_tokenizer):
        raise EncoderError(
            f"The encoder's files in {folder} are damaged or changed (wrong checksum). "
            "Delete them, and download or copy them again."
        )
    return module.eval().requires_grad_(False), tokenizer.backend_tokenizer


@contextmanager
def _quietly() -> Iterator[None]:
    """Or transformers shows a progress bar, and lists each layer that we leave out."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def keep_copy(spec: EncoderSpec, folder: Path) -> None:
    """Copy the encoder from a folder, so that it is found later without the hub."""
    load_checkpoint(replace(spec, name=str(folder)))
    for file in _files_in(folder):
        with replacing(_copy_of(spec) / file.name) as scratch:
            shutil.copyfile(file, scratch)


def files_of(spec: EncoderSpec) -> dict[str, bytes]:
    """For a model to carry."""
    return {file.name: file.read_bytes() for file in _files_in(Path(_locate(spec)))}


def keep_files(spec: EncoderSpec, files: Mapping[str, bytes]) -> None:
    """Put the files that a model carries where `load_checkpoint` looks."""
    for name in sorted(files, key=lambda name: name == _WEIGHTS):
        if not (path := _copy_of(spec) / name).exists() or path.read_bytes() != files[name]:
            write_bytes(path, files[name])


def _files_in(folder: Path) -> Iterator[Path]:
    return (path for pattern in _FILES for path in folder.glob(pattern))


def _copy_of(spec: EncoderSpec) -> Path:
    return cache_root() / f"checkpoint-{spec.fingerprint}"


def _locate(spec: EncoderSpec) -> str:
    """A folder with the checkpoint. The hub is asked only for what is not on disk."""
    from huggingface_hub import constants, snapshot_download, try_to_load_from_cache

    name = spec.name
    if Path(name).is_dir():
        return name
    if (_copy_of(spec) / _WEIGHTS).exists():
        return str(_copy_of(spec))
    try:
        needed = (_WEIGHTS, "config.json", "tokenizer.json")
        for revision in filter(None, (spec.revision, "main")):
            cached = [try_to_load_from_cache(name, file, revision=revision) for file in needed]
            if all(isinstance(path, str) for path in cached):
                return str(Path(str(cached[0])).parent)
        # Some mirrors ask for one of years, which overflows in the hub client's HTTP library.
        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT)
        if spec.revision:
            with suppress(OSError):  # a mirror may have only the latest, which the checksum judges
                return snapshot_download(name, revision=spec.revision, allow_patterns=_FILES)
        return snapshot_download(name, allow_patterns=_FILES)
    except Exception as error:  # the hub client passes on its HTTP library's errors
        raise _unavailable(name, error) from error


def _unavailable(name: str, error: Exception) -> EncoderError:
    return EncoderError(
        f"Cannot load the encoder {name} ({first_line(error)[:160]}). Connect to the network "
        "once, or copy the encoder's files to a folder and run `ewiser download --from FOLDER`."
    )
