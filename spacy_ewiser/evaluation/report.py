"""F1 on the EWISER paper's slices, beside WordNet's first sense."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..corpora.document import Mention
from ..corpora.raganato import Keys
from ..inventory import ids
from ..inventory.index import Index
from ..inventory.lexicon import Lexicon
from ..util.metrics import Score, score_answers
from ..wsd.reading import Reading

_DEVELOPMENT_SET = "semeval2015"


@dataclass(frozen=True)
class SliceScore:
    instances: int
    score: Score
    first_sense: Score


def slices(name: str, instances: Sequence[Mention], index: Index) -> dict[str, list[Mention]]:
    """No15 leaves out SemEval-2015; No15- also any instance with a gold synset in SemCor."""
    found = {name: list(instances)}
    sets: dict[str, list[Mention]] = {}
    for mention in instances:
        if mention.id.count(".") == 3:  # as in senseval2.d000.s000.t000
            sets.setdefault(mention.id.partition(".")[0], []).append(mention)
    if _DEVELOPMENT_SET in sets and len(sets) > 1:
        seen, synsets = index.semcor_synsets, index.key_synsets
        found["No15"] = [u for u in instances if not u.id.startswith(_DEVELOPMENT_SET)]
        found["No15-"] = [u for u in found["No15"] if seen.isdisjoint(map(synsets.get, u.keys))]
    by_pos = {
        tag: [mention for mention in instances if mention.pos == tag] for tag in ids.UNIVERSAL_POS
    }
    return {title: mentions for title, mentions in (found | sets | by_pos).items() if mentions}


def report(
    name: str, instances: Sequence[Mention], answers: Keys, index: Index
) -> dict[str, SliceScore]:
    baseline = first_senses(index, instances)
    rows = {}
    for title, mentions in slices(name, instances, index).items():
        gold = {mention.id: mention.keys for mention in mentions}
        rows[title] = SliceScore(
            len(mentions), score_answers(gold, answers), score_answers(gold, baseline)
        )
    return rows


def as_keys(instances: Sequence[Mention], readings: Mapping[str, Reading], index: Index) -> Keys:
    """Each answer as a key of the instance's own lemma, where that lemma has the synset.

    On raw text the same synset may come by way of another lemma, as from "datum" for "data".
    """
    lexicon = Lexicon(index)
    keys: Keys = {}
    for mention in (mention for mention in instances if mention.id in readings):
        reading = readings[mention.id]
        synset = reading.synset_ids[0]
        entry = lexicon.find(mention.lemma, ids.POS.index(synset[-1]))
        own = () if entry is None else (index.sense_keys[sense] for sense in index.senses(entry))
        same = (key for key in own if index.key_synsets[key] == synset)
        keys[mention.id] = (next(same, reading.sense_key or ""),)
    return keys


def first_senses(index: Index, instances: Iterable[Mention]) -> dict[str, tuple[str, ...]]:
    lexicon = Lexicon(index)
    entries = {
        mention.id: lexicon.find(mention.lemma, ids.UNIVERSAL_POS.index(mention.pos))
        for mention in instances
        if mention.pos in ids.UNIVERSAL_POS
    }
    return {
        name: (index.sense_keys[index.senses(entry)[0]],)
        for name, entry in entries.items()
        if entry is not None
    }


def table(rows: Mapping[str, SliceScore]) -> str:
    width = max(map(len, [*rows, "Slice"]))
    lines = [f"{'Slice':<{width}}  Instances      P      R     F1  First sense"]
    for title, row in rows.items():
        figures = "".join(f"{100 * value:7.1f}" for value in row.score)
        lines.append(f"{title:<{width}}{row.instances:11}{figures}{100 * row.first_sense.f1:13.1f}")
    return "\n".join(lines)
