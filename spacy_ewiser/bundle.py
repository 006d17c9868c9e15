"""A trained model as files: safetensors and a JSON manifest. Nothing in it is ever run."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

from .embeddings.views import Space
from .encoders.checkpoint import EncoderSpec
from .errors import ModelError, SettingError, first_line
from .files import write_together
from .heads.heads import Heads, HeadSpec
from .inventory.index import INDEX_FILE, SHIPPED_MODELS, Index

FORMAT = 2
MANIFEST_FILE = "manifest.json"
_HEADS_FILE = "heads.safetensors"
_SYNSETS_FILE = "synsets.safetensors"  # `O`, apart so that no file passes 50 MB
_SPACE_FILE = "space.safetensors"  # new in format 2, and optional
_VECTORS = "senses.output.vectors"
_SYNSET_WEIGHTS = (_VECTORS, "senses.output.scales")


@dataclass(frozen=True)
class Bundle:
    languages: tuple[str, ...]
    encoder: EncoderSpec | None  # None where the vectors come from a layer of a spaCy pipeline
    heads: Heads
    space: Space | None = None

    @property
    def own_encoder(self) -> EncoderSpec:
        if self.encoder is None:
            raise ModelError(
                "This model reads a layer of the pipeline that it was trained in. "
                "Open that pipeline with spacy.load, and train it with spacy train."
            )
        return self.encoder

    def to_files(self) -> dict[str, bytes]:
        weights = {name: w.cpu().contiguous() for name, w in self.heads.state_dict().items()}
        synsets = {name: weights.pop(name) for name in _SYNSET_WEIGHTS}
        synsets[_VECTORS] = _packed(synsets[_VECTORS])
        files = {
            INDEX_FILE: self.heads.senses.index.to_bytes(),
            _HEADS_FILE: safetensors.torch.save(weights),
            _SYNSETS_FILE: safetensors.torch.save(synsets),
        }
        if self.space:
            tables = {name: table.half().contiguous() for name, table in self.space.tables.items()}
            files[_SPACE_FILE] = safetensors.torch.save(tables)
        sentence_encoder = self.space.sentence_encoder if self.space else None
        manifest = {
            "format": FORMAT,
            "languages": self.languages,
            "encoder": self.encoder and asdict(self.encoder),
            "sentence_encoder": sentence_encoder and asdict(sentence_encoder),
            "heads": asdict(self.heads.spec),
            "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        }
        return files | {MANIFEST_FILE: (json.dumps(manifest, indent=2) + "\n").encode()}

    def save(self, folder: Path) -> None:
        write_together(folder, self.to_files())

    @classmethod
    def load(cls, folder: Path) -> "Bundle":
        if not folder.is_dir():
            raise ModelError(f"There is no model at {folder}. Give a folder with {MANIFEST_FILE}.")
        return cls.from_files(lambda name: (folder / name).read_bytes(), str(folder))

    @classmethod
    def from_files(cls, read: Callable[[str], bytes], place: str) -> "Bundle":
        name = MANIFEST_FILE
        try:
            manifest = json.loads(read(name))
            if manifest["format"] > FORMAT:
                raise ModelError(
                    f"The model in {place} has format {manifest['format']}, and this release "
                    f"reads up to {FORMAT}. Upgrade spacy-ewiser."
                )
            files = {}
            optional = [_SPACE_FILE] if _SPACE_FILE in manifest["sha256"] else []
            for name in (INDEX_FILE, _HEADS_FILE, _SYNSETS_FILE, *optional):
                files[name] = read(name)
                if hashlib.sha256(files[name]).hexdigest() != manifest["sha256"][name]:
                    raise ValueError("wrong checksum")
            name = MANIFEST_FILE
            return cls._assemble(manifest, files)
        except (
            OSError,
            LookupError,
            TypeError,
            ValueError,
            RuntimeError,
            SafetensorError,
        ) as error:
            raise ModelError(
                f"The model in {place} is damaged ({name}: {first_line(error)}). "
                "Copy or save it again; if it is the shipped one, reinstall spacy-ewiser."
            ) from error

    @classmethod
    def _assemble(cls, manifest: dict[str, Any], files: dict[str, bytes]) -> "Bundle":
        synsets = safetensors.torch.load(files[_SYNSETS_FILE])
        synsets[_VECTORS] = _unpacked(synsets[_VECTORS])
        weights = safetensors.torch.load(files[_HEADS_FILE]) | synsets
        if manifest["format"] == 1:
            _migrate_format_1(manifest, weights)
        heads = Heads(
            HeadSpec(**with_tuples(manifest["heads"])),
            Index.from_bytes(files[INDEX_FILE]),
            *(synsets[name] for name in _SYNSET_WEIGHTS),
        )
        heads.load_state_dict(weights)
        space = None
        if _SPACE_FILE in files:
            tables = {k: v.float() for k, v in safetensors.torch.load(files[_SPACE_FILE]).items()}
            space = Space(tables, _encoder(manifest["sentence_encoder"]))
        return cls(tuple(manifest["languages"]), _encoder(manifest["encoder"]), heads, space)


def _packed(table: torch.Tensor) -> torch.Tensor:
    """If the int8 values fit in four bits, uint8 with the right half of a row in the high bits."""
    if table.shape[1] % 2 or table.min() < -8 or table.max() > 7:
        return table
    left, right = (table + 8).to(torch.uint8).chunk(2, dim=1)
    return left | right << 4


def _unpacked(table: torch.Tensor) -> torch.Tensor:
    if table.dtype != torch.uint8:
        return table
    return torch.cat([table & 15, table >> 4], dim=1).view(torch.int8).sub_(8)


def _migrate_format_1(manifest: dict[str, Any], weights: dict[str, torch.Tensor]) -> None:
    """It has no sense biases or column scales, and its second pass has only the first feature."""
    weights["senses.output.column_scales"] = torch.ones(weights[_VECTORS].shape[1])
    weights["senses.sense_bias"] = torch.zeros_like(weights["senses.counts"])
    weights["topic_weights"] = torch.tensor([1.0, manifest["heads"].pop("topic_weight"), 0, 0])


def _encoder(section: dict[str, Any] | None) -> EncoderSpec | None:
    return EncoderSpec(**with_tuples(section)) if section else None


def with_tuples(section: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in section.items()}


def shipped_model(language: str) -> Path:
    folder = SHIPPED_MODELS / language
    if not folder.is_dir():
        raise wrong_language(language, [path.name for path in SHIPPED_MODELS.iterdir()])
    return folder


def wrong_language(language: str, covered: Sequence[str]) -> SettingError:
    return SettingError(
        f"The pipeline's language is {language!r}, and the model covers only {list(covered)}. "
        f"Use a pipeline such as spacy.blank({covered[0]!r}), or set `source` to another model."
    )
