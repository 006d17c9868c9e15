"""Have a release write a tiny model, a pipeline and docs, for tests/test_stored.py.

    PYTHONPATH=CHECKOUT python tests/stored/write.py NAME

CHECKOUT is that release's source. NAME.txt is a zip of the files in base64, so that git holds text.
"""

import base64
import dataclasses
import importlib
import io
import json
import os
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import spacy
import torch
from spacy.tokens import DocBin
from tokenizers import ByteLevelBPETokenizer
from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

HERE = Path(__file__).resolve().parent
TEXTS = ["The bank turned the offer down, and interest rates rose.", "A selfie by the river bank."]
LEMMAS = ("bank", "river", "turn_down", "interest_rate", "offer", "down")
WIDTH = 8


def release(module):
    return importlib.import_module(f"spacy_ewiser.{module}")


def pack(folder, name):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_LZMA) as archive:
        for file in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
            archive.write(file, file.relative_to(folder))
    (HERE / f"{name}.txt").write_bytes(base64.encodebytes(data.getvalue()))


def encoder():
    """One for all releases."""
    if not (HERE / "encoder.txt").exists():
        Path("new").mkdir()
        pieces = ByteLevelBPETokenizer()
        specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        pieces.train_from_iterator(TEXTS, 280, 1, show_progress=False, special_tokens=specials)
        pieces.save_model("new")
        RobertaTokenizer.from_pretrained("new").save_pretrained("new")
        sizes = {"hidden_size": WIDTH, "intermediate_size": 8, "max_position_embeddings": 200}
        shape = {"num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.3}
        RobertaModel(RobertaConfig(vocab_size=280, **sizes, **shape)).save_pretrained("new")
        pack("new", "encoder")
    zipfile.ZipFile(io.BytesIO(base64.b64decode((HERE / "encoder.txt").read_bytes()))).extractall(
        "encoder"
    )
    checkpoint = release("encoders.checkpoint")
    spec = checkpoint.EncoderSpec("encoder", (1,), 64)
    found = checkpoint.fingerprint(checkpoint.load_checkpoint(spec)[0], 1)
    return dataclasses.replace(spec, fingerprint=found)


def index():
    module = release("inventory.index")
    shipped = HERE.parents[1] / "spacy_ewiser/models/en/index.safetensors"
    keys = module.Index.from_bytes(shipped.read_bytes()).key_synsets
    senses = [pair for pair in keys.items() if pair[0].partition("%")[0] in LEMMAS]
    synsets = sorted({synset for _, synset in senses})
    facts = [
        module.SynsetFacts(id, "name.n.01", "noun.act", ["name"], {"hypernym": synsets[i - 2 : i]})
        for i, id in enumerate(synsets)
    ]
    return module.Index.compile(facts, senses, [])


def model():
    """Every weight is random, so that each counts."""
    spec, synsets, module = encoder(), index(), release("heads.heads")
    values = dict.fromkeys(("width", "sense_hidden", "tagger_hidden", "judge_hidden"), WIDTH)
    values |= {"relations": ("hypernym",), "negatives": 4, "sampled_weight": 0.5}
    values |= {"topic_weight": 6.0, "topic_reach": 10}
    known = {field.name for field in dataclasses.fields(module.HeadSpec)}
    random, more = np.random.default_rng(0), []
    vectors = random.normal(size=(len(synsets), WIDTH))
    if hasattr(views := release("embeddings.views"), "Space"):
        tables = {name: random.normal(size=vectors.shape) for name in ("definition", "sentence")}
        space = views.Space.fit(tables, dict.fromkeys(tables, 1), WIDTH)
        vectors, more = space.embed(tables), [dataclasses.replace(space, sentence_encoder=spec)]
    heads = module.Heads(
        module.HeadSpec(**{name: value for name, value in values.items() if name in known}),
        synsets,
        *release("heads.structured").quantise(vectors),
    )
    for name, weights in heads.state_dict().items():
        if weights.is_floating_point():
            weights += 0.3 * (torch.randn_like if "prior" in name else torch.rand_like)(weights)
    heads.tagger.output.bias.data[4:], heads.judge.output.bias.data[:] = -3, 3
    release("bundle").Bundle(("en", "xx"), spec, heads, *more).save(Path("out/model"))
    if more:
        Path("senses.tsv").write_text("lemmas\tpos\tgloss\nselfie\tn\ta photo of oneself\n")
        command = ["add-senses", "senses.tsv", "--model", "out/model", "-o", "out/model"]
        assert release("cli.main").main(command) == 0


def pipeline(language, texts, **config):
    nlp = spacy.blank(language)
    nlp.tokenizer.rules = {}  # which would be most of the files
    nlp.add_pipe("ewiser", config={"source": "out/model", "precision": "float32", **config})
    nlp.to_disk(f"out/{language}")
    docs, extension = list(nlp.pipe(texts)), ("._.", "ewiser_record")
    DocBin(store_user_data=True, docs=docs).to_disk(f"out/{language}.spacy")
    records = [[doc.user_data[*extension, token.idx, None] for token in doc] for doc in docs]
    Path(f"out/{language}.json").write_text(json.dumps(dict(zip(texts, records, strict=True))))


def main(name):
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["EWISER_CACHE"] = "cache"
        model()
        pipeline("en", TEXTS)
        if release("bundle").FORMAT >= 3:
            Path("es.tab").write_text("08420278-n\tlemma\tbanco\n02787772-n\tlemma\tbanco\n")
            pipeline("es", ["Los bancos."], lexicon="es.tab")
        pack("out", name)


if __name__ == "__main__":
    main(sys.argv[1])
