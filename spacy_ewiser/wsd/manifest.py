"""A model's manifest.json, which names its parts and holds its thresholds."""

import json
from pathlib import Path

from ..encoders.protocol import EncoderSpec
from ..heads.heads import HeadSpec
from ..inventory.index import SHIPPED_MODELS
from ..text.languages import ENGLISH
from ..util.errors import SettingError
from ..util.validation import Section
from .thresholds import Thresholds

FORMAT = 4
MULTILINGUAL = "multilingual"
MANIFEST_FILE = "manifest.json"
HEADS_FILE = "heads.safetensors"


class Manifest(Section):
    format: int
    languages: tuple[str, ...]
    inventory: str
    encoder: EncoderSpec | None
    sentence_encoder: EncoderSpec | None  # these two made the views in space.safetensors
    definition_lead: str
    heads: HeadSpec
    thresholds: Thresholds
    sha256: dict[str, str]  # of each other file


def is_model(folder: Path) -> bool:
    """Other programs write a manifest.json too."""
    try:
        return HEADS_FILE in json.loads((folder / MANIFEST_FILE).read_bytes())["sha256"]
    except OSError, ValueError, LookupError, TypeError:
        return False


def check_replaceable(folder: Path) -> None:
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not (is_free or is_model(folder)):
        raise SettingError(f"{folder} is there already and is not a model. Give another folder.")


def model_folder(source: str | Path | None, language: str = ENGLISH) -> Path:
    """`source` is a folder, or a shipped model's name. Without it, the language decides."""
    if source is None:
        return SHIPPED_MODELS / (ENGLISH if language == ENGLISH else MULTILINGUAL)
    is_shipped = str(source) in (ENGLISH, MULTILINGUAL) and not is_model(Path(source))
    return SHIPPED_MODELS / source if is_shipped else Path(source).expanduser()
