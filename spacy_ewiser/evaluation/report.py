"""F1 on the EWISER paper's slices, beside WordNet's first sense."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .. import ids
from ..corpora.document import Unit
from ..corpora.raganato import Keys
from ..inventory.index import Index
from ..inventory.lexicon import Lexicon
from ..metrics import Score, calibration_error, score_answers
from ..reading import Reading
from .answers import first_senses

_DEVELOPMENT_SET = "semeval2015"


@dataclass(frozen=True)
class Row:
    instances: int
    score: Score
    first_sense: Score


def slices(name: str, instances: Sequence[Unit], index: Index) -> dict[str, list[Unit]]:
    """No15 leaves out SemEval-2015; No15- also any instance with a gold synset in SemCor."""
    found = {name: list(instances)}
    sets: dict[str, list[Unit]] = {}
    for unit in instances:
        if unit.id.count(".") == 3:  # as in senseval2.d000.s000.t000
            sets.setdefault(unit.id.partition(".")[0], []).append(unit)
    if _DEVELOPMENT_SET in sets and len(sets) > 1:
        seen, synsets = index.semcor_synsets, index.key_synsets
        found["No15"] = [u for u in instances if not u.id.startswith(_DEVELOPMENT_SET)]
        found["No15-"] = [u for u in found["No15"] if seen.isdisjoint(map(synsets.get, u.keys))]
    by_pos = {tag: [unit for unit in instances if unit.pos == tag] for tag in ids.UNIVERSAL_POS}
    return {title: units for title, units in (found | sets | by_pos).items() if units}


def report(name: str, instances: Sequence[Unit], answers: Keys, index: Index) -> dict[str, Row]:
    baseline = first_senses(index, instances)
    rows = {}
    for title, units in slices(name, instances, index).items():
        gold = {unit.id: unit.keys for unit in units}
        rows[title] = Row(len(units), score_answers(gold, answers), score_answers(gold, baseline))
    return rows


def as_keys(instances: Sequence[Unit], readings: Mapping[str, Reading], index: Index) -> Keys:
    """Each answer as a key of the instance's own lemma, where that lemma has the synset.

    On raw text the same synset may come by way of another lemma, as from "datum" for "data".
    """
    lexicon = Lexicon(index)
    keys: Keys = {}
    for unit in (unit for unit in instances if unit.id in readings):
        reading = readings[unit.id]
        synset = reading.synset_ids[0]
        entry = lexicon.find(unit.lemma, ids.POS.index(synset[-1]))
        own = () if entry is None else (index.sense_keys[sense] for sense in index.senses(entry))
        same = (key for key in own if index.key_synsets[key] == synset)
        keys[unit.id] = (next(same, reading.sense_key or ""),)
    return keys


def outcomes(
    instances: Sequence[Unit], readings: Mapping[str, Reading], index: Index
) -> tuple[list[float], list[bool]]:
    """For each instance that has an answer, its probability and whether it is right."""
    keys = as_keys(instances, readings, index)
    answered = [unit for unit in instances if unit.id in keys]
    chances = [readings[unit.id].probabilities[0] for unit in answered]
    return chances, [keys[unit.id][0] in unit.keys for unit in answered]


def calibration(instances: Sequence[Unit], readings: Mapping[str, Reading], index: Index) -> float:
    return calibration_error(*outcomes(instances, readings, index))


def table(rows: Mapping[str, Row]) -> str:
    width = max(map(len, [*rows, "Slice"]))
    lines = [f"{'Slice':<{width}}  Instances      P      R     F1  First sense"]
    for title, row in rows.items():
        figures = "".join(f"{100 * value:7.1f}" for value in row.score)
        lines.append(f"{title:<{width}}{row.instances:11}{figures}{100 * row.first_sense.f1:13.1f}")
    return "\n".join(lines)
