"""A pipeline described by plain values, so that another process can build the same one."""

import hashlib
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

import spacy
from spacy.language import Language

from ..text.languages import ENGLISH
from ..util.errors import SettingError, first_line
from ..wsd.manifest import MANIFEST_FILE, model_folder
from .component import Ewiser

_built: dict[str, Any] = {}


@dataclass(frozen=True)
class PipelineOptions:
    language: str = ENGLISH
    pipeline: str | None = None  # a spaCy pipeline to run first
    gpu: bool = False
    config: dict[str, Any] = field(default_factory=dict)  # the component's

    def build(self) -> Language:
        if self.gpu and not spacy.prefer_gpu():
            raise SettingError("spaCy finds no GPU. Install CuPy and torch's CUDA build.")
        try:
            nlp = spacy.load(self.pipeline) if self.pipeline else spacy.blank(self.language)
        except ImportError as error:
            raise SettingError(f"spaCy cannot load the language: {first_line(error)}") from error
        if not nlp.pipe_names:
            nlp.max_length = sys.maxsize  # the limit is there for the parser's memory
        if "ewiser" in nlp.component_names:
            raise SettingError(f"{self.pipeline} has an ewiser pipe. Give its folder as --model.")
        nlp.add_pipe("ewiser", config=self.config)
        return nlp

    def shared(self) -> Language:
        """One pipeline for this process, however many batches or tasks ask for it."""
        if _built.get("options") != self:
            _built.clear()  # or two models would be in memory
            _built.update(nlp=self.build(), options=self)
        return _built["nlp"]

    def identity(self) -> tuple[str, str]:
        """A digest of the model and its lexicon files, and the settings that change its results."""
        nlp = self.build()
        component = cast(Ewiser, nlp.get_pipe("ewiser"))
        manifest = model_folder(component.source, nlp.lang or "") / MANIFEST_FILE
        files = [manifest] * manifest.exists()  # loading it says best what is wrong
        files += (Path(name).expanduser() for name in component.settings.lexicon_files)
        digest = hashlib.sha256(b"".join(file.read_bytes() for file in files))
        digest.update(repr([nlp.lang, nlp.meta["name"], nlp.meta["version"]]).encode())
        settings = replace(component.settings, threads=None, lexicon=None)
        return digest.hexdigest(), repr((settings, self.pipeline, self.gpu))
