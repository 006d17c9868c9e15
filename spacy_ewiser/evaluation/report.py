"""F1 on the EWISER paper's slices, beside WordNet's first sense."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .. import ids
from ..corpora.document import Unit
from ..corpora.raganato import Keys
from ..inventory.index import Index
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


def as_keys(readings: Mapping[str, Reading]) -> Keys:
    return {name: (reading.sense_key or "",) for name, reading in readings.items()}


def outcomes(
    instances: Sequence[Unit], readings: Mapping[str, Reading]
) -> tuple[list[float], list[bool]]:
    """For each instance that has an answer, its probability and whether it is right."""
    answered = [(unit, readings[unit.id]) for unit in instances if unit.id in readings]
    return [r.probabilities[0] for _, r in answered], [r.sense_key in u.keys for u, r in answered]


def calibration(instances: Sequence[Unit], readings: Mapping[str, Reading]) -> float:
    return calibration_error(*outcomes(instances, readings))


def table(rows: Mapping[str, Row]) -> str:
    width = max(map(len, [*rows, "Slice"]))
    lines = [f"{'Slice':<{width}}  Instances      P      R     F1  First sense"]
    for title, row in rows.items():
        figures = "".join(f"{100 * value:7.1f}" for value in row.score)
        lines.append(f"{title:<{width}}{row.instances:11}{figures}{100 * row.first_sense.f1:13.1f}")
    return "\n".join(lines)
