"""Bring text in capitals or in lower case close to the prose that a cased encoder knows."""

from .words import TERMINALS, Words

_SHOUTED_RUN = 4  # words; a shorter run inside a normal sentence is likely to be acronyms


def recased(words: Words) -> list[str]:
    forms = list(words.forms)
    for start, end in words.sentences():
        cased = [i for i in range(start, end) if forms[i].lower() != forms[i].upper()]
        run: list[int] = []
        for i in [*cased, None]:
            if i is not None and forms[i].isupper():
                run.append(i)
                continue
            if len(run) >= _SHOUTED_RUN or len(run) == len(cased) > 1:
                for shouted in run:
                    forms[shouted] = forms[shouted].lower()
            run = []
        # A fragment such as a query keeps its first letter: "turkey" is not "Turkey".
        is_sentence = not TERMINALS.isdisjoint(forms[max(start, end - 2) : end])
        if cased and is_sentence and forms[cased[0]].islower():
            forms[cased[0]] = forms[cased[0]].capitalize()
    return forms
