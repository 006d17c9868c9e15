"""Answer a corpus with NLTK's Lesk or with pywsd's, and print the words a second.

    python benchmarks/lesk.py nltk|pywsd NAME.data.xml ANSWERS

They get the corpus's lemmas and tags, and only its instances. It imports nothing of ours, since
pywsd 1.2.5, the last release on WordNet 3.0, needs an environment of its own.
"""

import sys
import time
from xml.etree import ElementTree

POS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


def method(name):
    if name == "pywsd":
        from pywsd.lesk import simple_lesk

        return lambda words, lemma, pos: simple_lesk(
            " ".join(words), lemma, pos, context_is_lemmatized=True
        )
    from nltk.corpus import wordnet
    from nltk.wsd import lesk

    # Given `pos`, it would leave out satellite adjectives.
    return lambda words, lemma, pos: lesk(words, lemma, synsets=wordnet.synsets(lemma, pos))


def main(name, corpus, answers):
    choose, chosen = method(name), []
    sentences = list(ElementTree.parse(corpus).iter("sentence"))
    choose(["river"], "bank", "n")
    start = time.perf_counter()
    for sentence in sentences:
        words = [token.get("lemma") for token in sentence]
        for token in sentence.iter("instance"):
            chosen.append((token, choose(words, token.get("lemma"), POS[token.get("pos")])))
    rate = sum(map(len, sentences)) / (time.perf_counter() - start)
    with open(answers, "w") as out:
        for token, synset in chosen:
            for lemma in synset.lemmas() if synset else ():
                if lemma.name().lower() == token.get("lemma").lower():
                    print(token.get("id"), lemma.key(), file=out)
                    break
    print(rate)


if __name__ == "__main__":
    main(*sys.argv[1:])
