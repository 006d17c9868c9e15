"""A trained model as files: safetensors and a JSON manifest. Nothing in it is ever run."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError

from .encoders.checkpoint import EncoderSpec
from .errors import ModelError, SettingError, first_line
from .files import write_bytes
from .heads.heads import Heads, HeadSpec
from .inventory.index import INDEX_FILE, SHIPPED_MODELS, Index

FORMAT = 1
MANIFEST_FILE = "manifest.json"
_HEADS_FILE = "heads.safetensors"
_SYNSETS_FILE = "synsets.safetensors"  # `O`, apart so that no file passes 50 MB
_SYNSET_WEIGHTS = ("senses.output.vectors", "senses.output.scales")


@dataclass(frozen=True)
class Bundle:
    languages: tuple[str, ...]
    encoder: EncoderSpec
    heads: Heads

    def to_files(self) -> dict[str, bytes]:
        weights = {name: w.cpu().contiguous() for name, w in self.heads.state_dict().items()}
        synsets = {name: weights.pop(name) for name in _SYNSET_WEIGHTS}
        files = {
            INDEX_FILE: self.heads.senses.index.to_bytes(),
            _HEADS_FILE: safetensors.torch.save(weights),
            _SYNSETS_FILE: safetensors.torch.save(synsets),
        }
        manifest = {
            "format": FORMAT,
            "languages": self.languages,
            "encoder": asdict(self.encoder),
            "heads": asdict(self.heads.spec),
            "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        }
        return files | {MANIFEST_FILE: (json.dumps(manifest, indent=2) + "\n").encode()}

    def save(self, folder: Path) -> None:
        for name, data in self.to_files().items():
            write_bytes(folder / name, data)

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
            for name in (INDEX_FILE, _HEADS_FILE, _SYNSETS_FILE):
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
        heads = Heads(
            HeadSpec(**with_tuples(manifest["heads"])),
            Index.from_bytes(files[INDEX_FILE]),
            *(synsets[name] for name in _SYNSET_WEIGHTS),
        )
        heads.load_state_dict(safetensors.torch.load(files[_HEADS_FILE]) | synsets)
        encoder = EncoderSpec(**with_tuples(manifest["encoder"]))
        return cls(tuple(manifest["languages"]), encoder, heads)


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
