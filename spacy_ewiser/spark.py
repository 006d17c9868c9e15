"""Senses as a column of a Spark DataFrame. It needs the `spark` extra."""

from collections.abc import Iterator
from typing import Any

import pyarrow
from pyspark.sql import DataFrame, functions
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import DataType, StringType

from .annotate.annotator import forgetting
from .annotate.input_record import MAX_RECORD, TOO_LONG
from .annotate.run import BATCH_SIZE, RECORD_COST
from .annotate.writers.plain import token_fields
from .pipeline.options import PipelineOptions
from .pipeline.tokenising import tokenised
from .text.languages import ENGLISH
from .util.errors import CorpusError, SettingError
from .util.ragged import in_batches

TOKENS = """array<struct<
    text: string, start: int, `end`: int, synset: string, synset_id: string, sense_key: string,
    sense_prob: double, senses: array<struct<synset_id: string, probability: double>>,
    supersense: string, ili: string, sense_tokens: array<int>, sense_group: array<string>,
    sense_group_prob: double, no_sense_reason: string
>>"""


def with_senses(
    frame: DataFrame,
    column: str = "text",
    output: str = "senses",
    lang: str = ENGLISH,
    **config: Any,
) -> DataFrame:
    """Add the column `output`: for each text its tokens, as `ewiser annotate` writes them in JSONL.

    `config` has the component's settings. Its paths must be valid on the executors.
    """
    if not isinstance(frame.select(column).schema[0].dataType, StringType):
        raise SettingError(f"The column {column!r} must hold strings.")
    if output.lower() in map(str.lower, frame.columns):
        raise SettingError(f"There is a column {output!r} already. Give `output` another name.")
    cores = int(frame.sparkSession.conf.get("spark.task.cpus", None) or 1)
    options = PipelineOptions(lang, config={"threads": cores} | config)
    options.build()  # which refuses a wrong setting here, and loads no model
    tokens = DataType.fromDDL(TOKENS)
    arrow_type = to_arrow_type(tokens)

    def senses(batches: Iterator[pyarrow.Array]) -> Iterator[pyarrow.Array]:
        for batch in batches:
            yield _annotated(options, batch, arrow_type)

    # Or the optimiser may run the model again for each use of the column.
    function = functions.arrow_udf(senses, tokens).asNondeterministic()  # type: ignore[call-overload]
    return frame.withColumn(output, function(functions.make_valid_utf8(frame[column])))


def _annotated(options: PipelineOptions, column: Any, arrow_type: Any) -> Any:
    nlp, parts = options.shared(), [pyarrow.array([], arrow_type)]
    values = (value.as_py() for value in column)
    for texts in in_batches(values, lambda text: len(text or "") + RECORD_COST, BATCH_SIZE):
        if len(last := texts[-1] or "") > MAX_RECORD:
            raise CorpusError(f"The text that starts {last[:40]!r} is {TOO_LONG}")
        with forgetting(nlp):
            docs = nlp.pipe((tokenised(nlp, text or "") for text in texts), batch_size=len(texts))
            pairs = zip(docs, texts, strict=True)
            rows = [None if text is None else list(map(token_fields, doc)) for doc, text in pairs]
        parts.append(pyarrow.array(rows, arrow_type))
    return pyarrow.concat_arrays(parts)
