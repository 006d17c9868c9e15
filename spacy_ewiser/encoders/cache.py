"""The converted encoder, kept on disk so that only the first run pays for it."""

import json
from pathlib import Path
from zlib import crc32

from filelock import FileLock
from tqdm import tqdm

from ..util.errors import EncoderError
from ..util.files import cache_root, write_together
from .checkpoint import checksum, load_checkpoint
from .protocol import EncoderSpec

GRAPH_FILE = "encoder.onnx"
TOKENIZER_FILE = "tokenizer.json"
_RECEIPT_FILE = "receipt.json"
_FORMAT = 6  # raise it when the graph changes
_SAMPLE = (
    "The committee met on Monday, and it agreed (after two hours of talk) to build a new bridge "
    'over the river. Nobody knows what it will cost! She said: "We are happy".'
)


def converted(spec: EncoderSpec) -> Path | None:
    """The folder with the int8 graph and the tokenizer; None if the architecture has no graph."""
    root = cache_root()
    layers = ("_" if spec.apart else "-").join(map(str, spec.layers))
    folder = root / f"v{_FORMAT}-{spec.fingerprint}-{layers}"
    if _is_whole(folder, spec):
        return folder
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{folder.name}.lock"):
            return folder if _is_whole(folder, spec) or _convert(spec, folder) else None
    except OSError as error:
        raise EncoderError(
            f"Cannot write the encoder to {root} ({error.strerror}). "
            "Set EWISER_CACHE to a writable folder with 300 MB free."
        ) from error


def _is_whole(folder: Path, spec: EncoderSpec) -> bool:
    """Whether each file has the bytes that were written, from the weights that `spec` names."""
    try:
        receipt = json.loads((folder / _RECEIPT_FILE).read_bytes())
        return spec.checksum in ("", receipt["source"]) and all(
            _crc_of(folder / name) == crc for name, crc in receipt["crc32"].items()
        )
    except OSError, ValueError, LookupError, TypeError:
        return False


def _crc_of(file: Path) -> int:
    crc = 0
    with file.open("rb") as data:
        while block := data.read(1 << 20):
            crc = crc32(block, crc)
    return crc


def _convert(spec: EncoderSpec, folder: Path) -> bool:
    from . import int8_graph

    module, tokenizer = load_checkpoint(spec)
    if not int8_graph.can_convert(module):
        return False
    for leftover in folder.glob(".*.partial"):
        leftover.unlink()
    with tqdm(desc="Converting the encoder, once", total=2) as progress:
        sample = tokenizer.encode(_SAMPLE).ids
        graph, files = int8_graph.convert(module, spec.layers, sample, spec.apart)
        progress.update()
        files |= {GRAPH_FILE: graph, TOKENIZER_FILE: tokenizer.to_str().encode()}
        receipt = {
            "source": spec.checksum or checksum(module, tokenizer),
            "crc32": {name: crc32(data) for name, data in files.items()},
        }
        write_together(folder, files | {_RECEIPT_FILE: json.dumps(receipt).encode()})
        progress.update()
    return True
