title: spacy-ewiser
description: >-
  Train the shipped models, and reproduce the papers. `spacy project run train` does every step that is missing or out of
  date, and picks up where a killed run stopped. Set EWISER_DATA to take the assets from a folder.

vars:
  config: configs/english.cfg
  step: python -m spacy_ewiser.cli.project

directories: [assets, corpus, training]

workflows:
  train: [fetch, convert, encode, fit, evaluate, export]
  train-multilingual: [fetch, convert, multilingual]
  reproduce: [fetch, convert, tables]
  reproduce-table-4: [fetch, convert, table-4]
  reproduce-berend: [fetch, convert, berend]

commands:
  - name: fetch
    help: Download the files of assets/sources.json, or copy them from EWISER_DATA, and note any change of the code
    script:
      - ${vars.step} fetch assets
      - ${vars.step} note_source training/source.json
    no_skip: true

  - name: convert
    help: Compile WordNet's index, and convert every corpus to a DocBin
    script:
      - ${vars.step} convert assets corpus
    deps:
      - assets
      - training/source.json
    outputs:
      - corpus

  - name: encode
    help: Run the encoders over the corpora, once, into training/cache
    script:
      - ${vars.step} encode ${vars.config} corpus training/cache training/encoded.json
    deps:
      - ${vars.config}
      - corpus
      - training/source.json
    outputs:
      - training/encoded.json

  - name: fit
    help: Build the synset embeddings, and train and calibrate the heads
    script:
      - ${vars.step} fit ${vars.config} corpus training/cache training/model
    deps:
      - ${vars.config}
      - corpus
      - training/source.json
    outputs:
      - training/model

  - name: evaluate
    help: Score the model on ALL, with given words and on raw text, and on held-out SemCor
    script:
      - ${vars.step} evaluate training/model assets corpus training/metrics.json
    deps:
      - training/model
      - training/source.json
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

  - name: ship-reference
    help: Rebuild the package's definitions, examples, Open English WordNet ids and sense groups
    script:
      - ${vars.step} reference spacy_ewiser/models/en assets spacy_ewiser/models/wordnet/reference.safetensors
    no_skip: true

  - name: multilingual
    help: Train the multilingual model, and write it and its card to training/multilingual
    script:
      - ${vars.step} fit configs/multilingual.cfg corpus training/cache training/multilingual
      - ${vars.step} evaluate training/multilingual assets corpus training/multilingual.json
      - ${vars.step} export training/multilingual training/multilingual.json configs/multilingual-card.md training/multilingual
    deps:
      - configs/multilingual.cfg
      - corpus
      - spacy_ewiser/models/en
      - training/source.json
    outputs:
      - training/multilingual
      - training/multilingual.json

  - name: ship-multilingual
    help: Replace the package's own multilingual model with the one just trained
    script:
      - ${vars.step} export training/multilingual training/multilingual.json configs/multilingual-card.md spacy_ewiser/models/multilingual
    deps:
      - training/multilingual

  - name: tables
    help: Train each row of the EWISER paper's Tables 1 to 3 that is not yet in training/paper
    script:
      - ${vars.step} reproduce configs/paper.cfg configs/paper-rows.json assets corpus training/cache training/paper
    no_skip: true

  - name: table-4
    help: The same for its cross-lingual Table 4, in training/table-4
    script:
      - ${vars.step} reproduce configs/paper.cfg configs/paper-table-4.json assets corpus training/cache training/table-4
    no_skip: true

  - name: berend
    help: The same for the tables of Berend's paper, in training/berend
    script:
      - ${vars.step} reproduce configs/berend.cfg configs/berend-rows.json assets corpus training/cache training/berend
    no_skip: true
