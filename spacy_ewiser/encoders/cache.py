"""The converted encoder, kept on disk so that only the first run pays for it."""

from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from ..errors import EncoderError, first_line
from ..files import cache_root, write_bytes, write_together
from .checkpoint import EncoderSpec, load_checkpoint

GRAPH_FILE = "encoder.onnx"
TOKENIZER_FILE = "tokenizer.json"
_FORMAT = 4  # raise it when the graph changes
_SAMPLE = (
    "The committee met on Monday, and it agreed (after two hours of talk) to build a new bridge "
    'over the river. Nobody knows what it will cost! She said: "We are happy".'
)


def converted(spec: EncoderSpec) -> Path | None:
    """The folder with the int8 graph and the tokenizer; None if the architecture has no graph."""
    root = cache_root()
    layers = ("_" if spec.apart else "-").join(map(str, spec.layers))
    folder = root / f"v{_FORMAT}-{spec.fingerprint}-{layers}"
    if (folder / GRAPH_FILE).exists():
        return folder
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{folder.name}.lock"):
            return folder if (folder / GRAPH_FILE).exists() or _convert(spec, folder) else None
    except OSError as error:
        raise EncoderError(
            f"Cannot write the encoder to {root} ({error.strerror}). "
            "Set EWISER_CACHE to a writable folder with 300 MB free."
        ) from error


def _convert(spec: EncoderSpec, folder: Path) -> bool:
    from . import onnx_graph

    module, tokenizer = load_checkpoint(spec)
    if not onnx_graph.can_convert(module):
        return False
    for leftover in folder.glob(".*.partial"):
        leftover.unlink()
    with tqdm(desc="Converting the encoder, once", total=2) as progress:
        sample = tokenizer.encode(_SAMPLE).ids
        graph, files = onnx_graph.convert(module, spec.layers, sample, spec.apart)
        progress.update()
        write_together(folder, files | {TOKENIZER_FILE: tokenizer.to_str().encode()})
        write_bytes(folder / GRAPH_FILE, graph)  # last, since it marks the folder as complete
        progress.update()
    return True


def damaged_cache(folder: Path, error: Exception) -> EncoderError:
    return EncoderError(
        f"The converted encoder is damaged ({first_line(error)[:160]}). "
        f"Delete {folder}, and it is converted again."
    )
