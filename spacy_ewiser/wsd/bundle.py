"""A trained model as files: safetensors and a JSON manifest. Nothing in it is ever run."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError

from ..embeddings.views import Space
from ..encoders.checkpoint import EncoderSpec
from ..heads.heads import Heads, HeadSpec
from ..inventory.index import INDEX_FILE, SHIPPED_MODELS, Index
from ..inventory.multilingual.tab_files import Lemmas, read_credits, read_lemmas, write_lemmas
from ..text.languages import ANY_LANGUAGE, ENGLISH
from ..util.errors import ModelError, SettingError, first_line
from ..util.files import write_together

FORMAT = 4
MULTILINGUAL = "multilingual"
MANIFEST_FILE = "manifest.json"
_HEADS_FILE = "heads.safetensors"
_SYNSETS_FILE = "synsets.safetensors"  # `O`, apart so that no file passes 50 MB
_SPACE_FILE = "space.safetensors"  # new in format 2, and optional
_LEXICON_FILE = "lexicon.tab"  # new in format 3, and optional
_VECTORS = "senses.output.vectors"
_SCALES = "senses.output.scales"
_SYNSET_WEIGHTS = (_VECTORS, _SCALES)


@dataclass(frozen=True)
class Bundle:
    languages: tuple[str, ...]
    encoder: EncoderSpec | None  # None where the vectors come from a layer of a spaCy pipeline
    heads: Heads
    space: Space | None = None
    lemmas: Lemmas | None = None  # of its one language, if that is not English
    credits: tuple[str, ...] = ()  # the makers and licences of those lemmas

    def check_language(self, language: str) -> None:
        if language not in self.languages and (self.lemmas or ANY_LANGUAGE not in self.languages):
            raise SettingError(
                f"The pipeline's language is {language!r}, and the model covers only "
                f"{list(self.languages)}. Use a pipeline such as "
                f"spacy.blank({self.languages[0]!r}), or leave `source` out."
            )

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
        synsets |= _packed(synsets[_VECTORS])
        files = {
            INDEX_FILE: self.heads.senses.index.to_bytes(),
            _HEADS_FILE: safetensors.torch.save(weights),
            _SYNSETS_FILE: safetensors.torch.save(synsets),
        }
        if self.space:
            tables = {name: table.half().contiguous() for name, table in self.space.tables.items()}
            files[_SPACE_FILE] = safetensors.torch.save(tables)
        if self.lemmas:
            files[_LEXICON_FILE] = write_lemmas(self.lemmas, self.credits)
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
        check_replaceable(folder)
        files = self.to_files()
        for name in _shared_files(folder):
            if files[name] == (SHIPPED_MODELS / ENGLISH / name).read_bytes():
                (folder / name).unlink(missing_ok=True)
                del files[name]
        write_together(folder, files)

    @classmethod
    def load(cls, folder: Path) -> Bundle:
        if not folder.is_dir():
            raise ModelError(f"There is no model at {folder}. Give a folder with {MANIFEST_FILE}.")
        shared = [name for name in _shared_files(folder) if not (folder / name).exists()]
        homes = dict.fromkeys(shared, SHIPPED_MODELS / ENGLISH)
        return cls.from_files(
            lambda name: (homes.get(name, folder) / name).read_bytes(), str(folder)
        )

    @classmethod
    def from_files(cls, read: Callable[[str], bytes], place: str) -> Bundle:
        name = MANIFEST_FILE
        try:
            manifest = json.loads(read(name))
            if manifest["format"] > FORMAT:
                raise ModelError(
                    f"The model in {place} has format {manifest['format']}, and this release "
                    f"reads up to {FORMAT}. Upgrade spacy-ewiser."
                )
            files = {}
            optional = [name for name in (_SPACE_FILE, _LEXICON_FILE) if name in manifest["sha256"]]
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
    def _assemble(cls, manifest: dict[str, Any], files: dict[str, bytes]) -> Bundle:
        synsets = safetensors.torch.load(files[_SYNSETS_FILE])
        synsets = {_VECTORS: _unpacked(synsets), _SCALES: synsets[_SCALES]}
        weights = safetensors.torch.load(files[_HEADS_FILE]) | synsets
        index = Index.from_bytes(files[INDEX_FILE])
        if manifest["format"] == 1:
            _migrate_format_1(manifest, weights, index)
        spec = HeadSpec(**with_tuples(manifest["heads"]))
        heads = Heads(spec, index, *(synsets[name] for name in _SYNSET_WEIGHTS))
        heads.load_state_dict(weights)
        space = None
        if _SPACE_FILE in files:
            tables = {k: v.float() for k, v in safetensors.torch.load(files[_SPACE_FILE]).items()}
            space = Space(tables, _encoder(manifest["sentence_encoder"]))
        lemmas, credits = None, ()
        if _LEXICON_FILE in files:
            text, known = files[_LEXICON_FILE].decode(), heads.senses.index.synset_rows
            lemmas = read_lemmas(text, _LEXICON_FILE, ANY_LANGUAGE, known)
            credits = read_credits(text)
        return cls(
            tuple(manifest["languages"]),
            _encoder(manifest["encoder"]),
            heads,
            space,
            lemmas,
            credits,
        )


def is_model(folder: Path) -> bool:
    """Other programs write a manifest.json too."""
    try:
        return _HEADS_FILE in json.loads((folder / MANIFEST_FILE).read_bytes())["sha256"]
    except OSError, ValueError, LookupError, TypeError:
        return False


def check_replaceable(folder: Path) -> None:
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not (is_free or is_model(folder)):
        raise SettingError(f"{folder} is there already and is not a model. Give another folder.")


def _shared_files(folder: Path) -> tuple[str, ...]:
    """The package holds one copy of each, in the English model's folder."""
    is_multilingual = folder.resolve() == (SHIPPED_MODELS / MULTILINGUAL).resolve()
    return (INDEX_FILE, _SYNSETS_FILE) if is_multilingual else ()


def _packed(table: torch.Tensor) -> dict[str, torch.Tensor]:
    """The int8 rows of `O`. If most values are zero, the others and their places. If they fit in
    four bits, uint8 with the right half of a row in the high bits.
    """
    if table.count_nonzero() < table.numel() // 10 and table.numel() < 2**31:
        places = table.flatten().nonzero()[:, 0]
        shape = torch.tensor(table.shape)
        return {_VECTORS: table.flatten()[places], "places": places.int(), "shape": shape}
    if table.shape[1] % 2 or table.min() < -8 or table.max() > 7:
        return {_VECTORS: table}
    left, right = (table + 8).to(torch.uint8).chunk(2, dim=1)
    return {_VECTORS: left | right << 4}


def _unpacked(tables: dict[str, torch.Tensor]) -> torch.Tensor:
    table = tables[_VECTORS]
    if "places" in tables:
        return table.new_zeros(tables["shape"].tolist()).put_(tables["places"].long(), table)
    if table.dtype != torch.uint8:
        return table
    return torch.cat([table & 15, table >> 4], dim=1).view(torch.int8).sub_(8)


def _migrate_format_1(
    manifest: dict[str, Any], weights: dict[str, torch.Tensor], index: Index
) -> None:
    """It has no sense biases or column scales, and its second pass has only the first feature."""
    weights["senses.output.column_scales"] = torch.ones(weights[_VECTORS].shape[1])
    weights["senses.sense_bias"] = torch.zeros(len(index.sense_synsets))
    weights["topic_weights"] = torch.tensor([1.0, manifest["heads"].pop("topic_weight", 0), 0, 0])
    if (by_rank := weights.pop("senses.rank_prior", None)) is not None:
        # Its first form has a bias for each place in WordNet's order, and no counts or context.
        entries = index.sense_entries
        ranks = (np.arange(len(entries)) - index.entry_starts[entries]).clip(0, len(by_rank.T) - 1)
        manifest["heads"]["topic_reach"] = 0
        weights |= {
            "senses.sense_bias": by_rank[index.entry_pos[entries].astype(int), ranks],
            "senses.counts": torch.zeros(len(entries)),
            "senses.count_prior": torch.zeros(len(by_rank), 2),
            "senses.order_weight": torch.zeros(()),
            "senses.context.weight": torch.zeros_like(weights["senses.skip.weight"]),
        }


def _encoder(section: dict[str, Any] | None) -> EncoderSpec | None:
    return EncoderSpec(**with_tuples(section)) if section else None


def with_tuples(section: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in section.items()}


def model_folder(source: str | Path | None, language: str = ENGLISH) -> Path:
    """`source` is a folder, or a shipped model's name. Without it, the language decides."""
    if source is None:
        return SHIPPED_MODELS / (ENGLISH if language == ENGLISH else MULTILINGUAL)
    is_shipped = str(source) in (ENGLISH, MULTILINGUAL) and not is_model(Path(source))
    return SHIPPED_MODELS / source if is_shipped else Path(source).expanduser()
