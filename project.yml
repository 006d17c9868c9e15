title: spacy-ewiser
description: >-
  Train the English model. `spacy project run train` does every step that is missing or out of
  date, and picks up where a killed run stopped. Set EWISER_DATA to take the assets from a folder.

vars:
  config: configs/english.cfg
  step: python -m spacy_ewiser.cli.project

directories: [assets, corpus, training]

workflows:
  train: [fetch, convert, encode, fit, evaluate, export]
  reproduce: [fetch, convert, tables]

commands:
  - name: fetch
    help: Download the files of assets/sources.json, or copy them from EWISER_DATA
    script:
      - ${vars.step} fetch assets
    no_skip: true

  - name: convert
    help: Compile WordNet's index, and convert every corpus to a DocBin
    script:
      - ${vars.step} convert assets corpus
    deps:
      - assets
      - spacy_ewiser/corpora/document.py
      - spacy_ewiser/corpora/glosses.py
      - spacy_ewiser/corpora/glosstag.py
      - spacy_ewiser/corpora/masc.py
      - spacy_ewiser/corpora/semcor.py
      - spacy_ewiser/inventory/build.py
      - spacy_ewiser/inventory/index.py
      - spacy_ewiser/training/convert.py
      - spacy_ewiser/training/variations.py
    outputs:
      - corpus

  - name: encode
    help: Run the encoders over the corpora, once, into training/cache
    script:
      - ${vars.step} encode ${vars.config} corpus training/cache training/encoded.json
    deps:
      - ${vars.config}
      - corpus
    outputs:
      - training/encoded.json

  - name: fit
    help: Build the synset embeddings, and train and calibrate the heads
    script:
      - ${vars.step} fit ${vars.config} corpus training/cache training/model
    deps:
      - ${vars.config}
      - corpus
      - spacy_ewiser/embeddings/views.py
      - spacy_ewiser/heads/heads.py
      - spacy_ewiser/heads/networks.py
      - spacy_ewiser/heads/senses.py
      - spacy_ewiser/heads/topic.py
      - spacy_ewiser/supervision.py
      - spacy_ewiser/training/calibration.py
      - spacy_ewiser/training/data.py
      - spacy_ewiser/training/loop.py
      - spacy_ewiser/training/synsets.py
      - spacy_ewiser/training/train.py
    outputs:
      - training/model

  - name: evaluate
    help: Score the model on ALL, with given words and on raw text, and on held-out SemCor
    script:
      - ${vars.step} evaluate training/model assets corpus training/metrics.json
    deps:
      - training/model
      - spacy_ewiser/disambiguator.py
    outputs:
      - training/metrics.json

  - name: export
    help: Write the model and its card to training/en, for `source` or --model
    script:
      - ${vars.step} export training/model training/metrics.json configs/model-card.md training/en
    deps:
      - training/model
      - training/metrics.json
      - configs/model-card.md
    outputs:
      - training/en

  - name: ship
    help: Replace the package's own model with the one just trained
    script:
      - ${vars.step} export training/model training/metrics.json configs/model-card.md spacy_ewiser/models/en
    deps:
      - training/model
      - training/metrics.json

  - name: tables
    help: Train each row of the EWISER paper's Tables 1 to 3 that is not yet in training/paper
    script:
      - ${vars.step} reproduce configs/paper.cfg configs/paper-rows.json assets/english/ALL/ALL.data.xml corpus training/cache training/paper
    no_skip: true
