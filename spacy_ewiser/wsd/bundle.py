"""A trained model as files: safetensors and a JSON manifest. Nothing in it is ever run."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError

from ..embeddings.views import Space
from ..encoders.protocol import Encoder, EncoderOptions, EncoderSpec, open_encoder
from ..heads.heads import Heads
from ..inventory.index import INDEX_FILE, SHIPPED_MODELS, WORDNET, Index
from ..inventory.multilingual.tab_files import read_credits, read_lemmas, write_lemmas
from ..inventory.protocol import INVENTORIES, Inventory, Lemmas
from ..text.languages import ANY_LANGUAGE, ENGLISH
from ..util.errors import ModelError, SettingError, first_line
from ..util.files import write_together
from ..util.packing import packed, unpacked
from ..util.validation import validated
from .manifest import FORMAT, HEADS_FILE, MANIFEST_FILE, MULTILINGUAL, Manifest, check_replaceable
from .migrations import migrate
from .ranker import Ranker
from .scorer import Scorer
from .thresholds import Thresholds

_SYNSETS_FILE = "synsets.safetensors"  # `O`, apart so that no file passes 50 MB
_SPACE_FILE = "space.safetensors"
_LEXICON_FILE = "lexicon.tab"
_ENCODER_FILE = re.compile(r"encoder\.(\w[\w.-]*)")
_VECTORS, _SCALES = "senses.output.vectors", "senses.output.scales"
_DAMAGE = OSError, LookupError, TypeError, ValueError, RuntimeError, SafetensorError


@dataclass(frozen=True)
class Bundle:
    languages: tuple[str, ...]
    encoder: EncoderSpec | None  # None where the vectors come from a layer of a spaCy pipeline
    heads: Heads
    space: Space | None = None
    lemmas: Lemmas | None = None  # of its one language, if that is not English
    credits: tuple[str, ...] = ()  # the makers and licences of those lemmas
    inventory: str = WORDNET
    thresholds: Thresholds = Thresholds()
    encoder_files: Mapping[str, bytes] = field(default_factory=dict)  # if it carries its encoder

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

    def open_encoder(self, copy: str | None = None, **options: Any) -> Encoder:
        """`copy` is a folder with its files, and `options` are `EncoderOptions`."""
        spec = replace(self.own_encoder, name=copy or self.own_encoder.name)
        return open_encoder(spec, EncoderOptions(**options, files=self.encoder_files))

    def open_inventory(self) -> Inventory:
        return INVENTORIES[self.inventory](self.heads.senses.index, self.languages[0], self.lemmas)

    def scorer(self, top_k: int | None = None) -> Scorer:
        if top_k:
            return Ranker(self.heads, self.thresholds, top_k)
        return Scorer(self.heads, self.open_inventory(), self.thresholds)

    def to_files(self) -> dict[str, bytes]:
        weights = {name: w.cpu().contiguous() for name, w in self.heads.stored_state().items()}
        synsets = packed(_VECTORS, weights.pop(_VECTORS)) | {_SCALES: weights.pop(_SCALES)}
        files = {
            INDEX_FILE: self.heads.senses.index.to_bytes(),
            HEADS_FILE: safetensors.torch.save(weights),
            _SYNSETS_FILE: safetensors.torch.save(synsets),
        }
        if self.space:
            tables = {name: table.half().contiguous() for name, table in self.space.tables.items()}
            files[_SPACE_FILE] = safetensors.torch.save(tables)
        if self.lemmas:
            files[_LEXICON_FILE] = write_lemmas(self.lemmas, self.credits)
        files |= {f"encoder.{name}": data for name, data in self.encoder_files.items()}
        manifest = Manifest(
            format=FORMAT,
            languages=self.languages,
            inventory=self.inventory,
            encoder=self.encoder,
            sentence_encoder=self.space.sentence_encoder if self.space else None,
            definition_lead=self.space.definition_lead if self.space else "",
            heads=self.heads.spec,
            thresholds=self.thresholds,
            sha256={name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        )
        return files | {MANIFEST_FILE: f"{manifest.model_dump_json(indent=2)}\n".encode()}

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
            for name in (
                INDEX_FILE,
                HEADS_FILE,
                _SYNSETS_FILE,
                *filter(_is_optional, manifest["sha256"]),
            ):
                files[name] = read(name)
                if hashlib.sha256(files[name]).hexdigest() != manifest["sha256"][name]:
                    raise ValueError("wrong checksum")
            name = MANIFEST_FILE
            return cls._assemble(manifest, files)
        except SettingError:  # a part that is not registered
            raise
        except _DAMAGE as error:
            raise ModelError(
                f"The model in {place} is damaged ({name}: {first_line(error)}). "
                "Copy or save it again; if it is the shipped one, reinstall spacy-ewiser."
            ) from error

    @classmethod
    def _assemble(cls, stored: dict[str, Any], files: dict[str, bytes]) -> Bundle:
        index = Index.from_bytes(files[INDEX_FILE])
        synsets = safetensors.torch.load(files[_SYNSETS_FILE])
        weights = safetensors.torch.load(files[HEADS_FILE])
        weights |= {_VECTORS: unpacked(_VECTORS, synsets), _SCALES: synsets[_SCALES]}
        migrate(stored, weights, index)
        manifest = validated(Manifest, stored)
        heads = Heads(manifest.heads, index, weights[_VECTORS], weights[_SCALES])
        heads.load_stored_state(weights)
        space, lemmas, lexicon = None, None, files.get(_LEXICON_FILE, b"").decode()
        if _SPACE_FILE in files:
            tables = {k: v.float() for k, v in safetensors.torch.load(files[_SPACE_FILE]).items()}
            space = Space(tables, manifest.sentence_encoder, manifest.definition_lead)
        if lexicon:
            lemmas = read_lemmas(lexicon, _LEXICON_FILE, ANY_LANGUAGE, index.synset_rows)
        carried = filter(None, map(_ENCODER_FILE.fullmatch, files))
        return cls(
            manifest.languages,
            manifest.encoder,
            heads,
            space,
            lemmas,
            read_credits(lexicon),
            manifest.inventory,
            manifest.thresholds,
            {found[1]: files[found[0]] for found in carried},
        )


def _is_optional(name: str) -> bool:
    return name in (_SPACE_FILE, _LEXICON_FILE) or bool(_ENCODER_FILE.fullmatch(name))


def _shared_files(folder: Path) -> tuple[str, ...]:
    """The package holds one copy of each, in the English model's folder."""
    is_multilingual = folder.resolve() == (SHIPPED_MODELS / MULTILINGUAL).resolve()
    return (INDEX_FILE, _SYNSETS_FILE) if is_multilingual else ()
