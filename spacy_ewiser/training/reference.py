"""The `reference` step: WordNet's texts, Open English WordNet's ids, and the sense groups."""

import re
import tarfile
from collections.abc import Iterator
from pathlib import Path

import safetensors.numpy

from ..corpora import glosses
from ..corpora.masc import read_sense_map
from ..inventory import nltk_wordnet
from ..inventory.index import pack_lines
from ..inventory.reference import DEFINITIONS, EXAMPLES, GROUPS, OEWN_IDS
from ..util.files import write_bytes
from ..wsd.bundle import Bundle
from .groups import sense_groups

_OEWN_SYNSET = re.compile(r"^(\d{8}-[nvars]):\n(?:  .*\n)*?  ili: i(\d+)$", re.MULTILINE)


def reference(model: Path, assets: Path, output: Path) -> None:
    head = Bundle.load(model).heads.senses
    index, wordnet = head.index, nltk_wordnet.open_folder(assets / "nltk_data")
    synsets = list(glosses.synsets_in_order(wordnet, index))
    by_ili = dict(_oewn_ids(assets / "oewn/english-wordnet-2025.tar.xz"))
    dictionary = read_sense_map(assets / "masc/masc.zip", index.key_synsets)
    tables = {
        DEFINITIONS: pack_lines(synset.definition() for synset in synsets),
        EXAMPLES: pack_lines("".join(f"{x}\t" for x in synset.examples()) for synset in synsets),
        OEWN_IDS: pack_lines(by_ili.get(row + 1, "") for row in range(len(index))),
        GROUPS: sense_groups(head, dictionary),
    }
    write_bytes(output, safetensors.numpy.save(tables))


def _oewn_ids(path: Path) -> Iterator[tuple[int, str]]:
    """Each synset's number in the Interlingual Index, and its id."""
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.endswith(".yaml") and (file := archive.extractfile(member)):
                found = _OEWN_SYNSET.findall(file.read().decode())
                yield from ((int(number), synset_id) for synset_id, number in found)
