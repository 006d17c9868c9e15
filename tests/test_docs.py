"""Run the Python in the README and the manual, a page at a time."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)
PAGES = [p for p in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if BLOCK.search(p.read_text())]
SPANISH = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.0.dtd">
<LexicalResource xmlns:dc="http://purl.org/dc/elements/1.1/">
<Lexicon id="es" label="Two words" language="es" email="" license="MIT" version="1">
<LexicalEntry id="e1"><Lemma writtenForm="orilla" partOfSpeech="n"/><Sense id="w1" synset="s1"/>
</LexicalEntry>
<LexicalEntry id="e2"><Lemma writtenForm="banco" partOfSpeech="n"/><Sense id="w2" synset="s2"/>
</LexicalEntry>
<Synset id="s1" ili="i85041" partOfSpeech="n"/><Synset id="s2" ili="i81364" partOfSpeech="n"/>
</Lexicon></LexicalResource>
"""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    code = "\n".join(BLOCK.findall(page.read_text()))
    monkeypatch.chdir(tmp_path)
    if "import wn" in code:
        import wn

        monkeypatch.setattr(wn.config, "data_directory", tmp_path)
        (tmp_path / "es.xml").write_text(SPANISH)
        wn.add(tmp_path / "es.xml", progress_handler=None)
    exec(compile(code, str(page), "exec"), {})
