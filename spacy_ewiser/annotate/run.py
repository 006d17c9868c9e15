"""One run: skip the records that are done, annotate the rest, and commit after each batch."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from tqdm import tqdm

from ..text.escapes import visible
from ..util.errors import CorpusError, RunError
from ..util.ragged import in_batches
from .annotator import Annotator, to_utf8
from .input_record import InputRecord
from .outputs import RESTART, Output
from .workers import mapped
from .writers.plain import dumps

BATCH_SIZE = 40_000  # characters: a few seconds of work
RECORD_COST = 20  # so that empty records fill a batch too


def annotate(
    records: Iterator[InputRecord],
    annotator: Annotator,
    output: Output,
    *,
    total_bytes: int | None = None,
    skip_bad: bool = False,
    workers: int = 1,
    batch_size: int = BATCH_SIZE,
) -> None:
    """Batches depend on the input alone, so a resumed run writes the bytes of an unbroken one."""
    state, digest, bytes_done = output.state, hashlib.sha256(), 0
    for record in islice(records, state.records):
        digest.update(_identity(record))
        bytes_done = record.bytes_read
    if not state.records:
        output.results.write(annotator.start)
    elif digest.hexdigest() == state.records_digest:
        print(f"Resuming after {state.records:,} records.", file=sys.stderr)
    else:
        raise RunError(f"The unfinished run had another input. {RESTART}")
    batches = in_batches(records if skip_bad else _up_to_a_fault(records), _size, batch_size)
    bar = tqdm(
        total=total_bytes, initial=bytes_done, unit="B", unit_scale=True, disable=None, delay=2
    )
    with bar, closing(mapped(annotator, batches, workers)) as results:
        for batch, (data, rejects) in results:
            if rejects and not skip_bad:
                output.allow_mending()
                raise CorpusError(f"{rejects[0].message} --rejects FILE sets such records aside.")
            output.results.write(data)
            output.rejects.writelines(map(_reject_line, rejects))
            for record in batch:
                digest.update(_identity(record))
            state.records, state.records_digest = batch[-1].number + 1, digest.hexdigest()
            state.rejected += len(rejects)
            output.commit()
            bar.set_postfix_str(f"{state.records:,} records", refresh=False)
            bar.update(
                batch[-1].bytes_read - bar.n if total_bytes else sum(len(r.raw) for r in batch)
            )
    output.results.write(annotator.end)


def _identity(record: InputRecord) -> bytes:
    return to_utf8(f"{len(record.raw)} {record.offset} {record.raw}")


def _size(record: InputRecord) -> int:
    """CoNLL-U and XML take about ten characters for one of their text."""
    return len(record.raw) // (1 if isinstance(record.content, str) else 10) + RECORD_COST


def _up_to_a_fault(records: Iterable[InputRecord]) -> Iterator[InputRecord]:
    for record in records:
        yield record
        if record.fault:
            return


def _reject_line(record: InputRecord) -> bytes:
    line = {"file": record.source, "line": record.line, "cause": record.fault, "record": record.raw}
    return to_utf8(visible(dumps(line)) + "\n")
