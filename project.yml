title: "Word sense disambiguation for Chinese"
description: >
  Run `demo`, `dictionary`, `polyphones`, `ready-made`, `semeval` or `zuozhuan`. For a corpus of your own, run `all` and set the variables:
  `spacy project run all . --vars.name mine --vars.train train.xlsx --vars.test test.xlsx`.

vars:
  name: "sample"
  train: "assets/sample_train.jsonl"
  test: "assets/sample_test.jsonl"
  # A key file for `test`, and a sense inventory.
  key: "none"
  inventory: "none"
  base: "none"
  preset: "standard"

  # A local folder with a corpus's files, to use instead of their public addresses.
  semeval_dir: "none"
  semeval_base: "zh_core_web_sm"
  zuozhuan_dir: "none"
  evahan_dir: "none"
  zuozhuan_base: "training/tagger/model-best"
  zuozhuan_preset: "ensemble"
  tagger_steps: 1500
  cpp_dir: "none"
  # A phrase dictionary for `polyphones`, such as pypinyin's phrases_dict.json.
  phrases: "none"

  # The Ministry of Education's dictionary: g0v's `pack` or `dict-revised.json`, or their folder.
  moe_dir: "none"
  dictionary_preset: "transformer"
  # A corpus of your own, whose labels are added to the dictionary's senses.
  dictionary_labels: "none"

  # Folders of raw text, for the ready-made models.
  modern_text: "none"
  classical_text: "none"

directories: ["assets", "corpus", "training", "metrics", "packages"]

# Third parties' copies; docs/projects.md has their authors and licences. The workflows fetch
# these themselves, because `spacy project assets` does not stop at a wrong checksum.
assets:
  - dest: "assets/semeval/train.tar.bz2"
    url: "https://raw.githubusercontent.com/Hsyy04/exp_wsd/17da4f0ad6c3b6bf0bd45f2f0a1ccd282a65d0d0/train.tar.bz2"
    checksum: "2a777abd647cb64d7420560c661a7490"
    extra: true
  - dest: "assets/semeval/test.tar.bz2"
    url: "https://raw.githubusercontent.com/Hsyy04/exp_wsd/17da4f0ad6c3b6bf0bd45f2f0a1ccd282a65d0d0/test.tar.bz2"
    checksum: "cf6698434f3e591a9fa26f5deaf31eaf"
    extra: true
  - dest: "assets/semeval/ChineseLS.test.key"
    url: "https://raw.githubusercontent.com/hychina/wsd/3ca177554f3013a2bb0d2ae82496ed2267f895d0/data/ChineseLS.test.key"
    checksum: "de861342624bf2a5f311fc11c8c120da"
    extra: true
  - dest: "assets/zuozhuan/train_list_f.txt"
    url: "https://raw.githubusercontent.com/pxm427/Ancient-Chinese-WSD/a265549aff412245805f1dbccebc9d3068ce2462/ACWSD%20NAACLSRW2022/Zuo%20Zhuan/train_list_f.txt"
    checksum: "1cf99c08f1de040db0ca03a52457cd8a"
    extra: true
  - dest: "assets/zuozhuan/test_list_f.txt"
    url: "https://raw.githubusercontent.com/pxm427/Ancient-Chinese-WSD/a265549aff412245805f1dbccebc9d3068ce2462/ACWSD%20NAACLSRW2022/Zuo%20Zhuan/test_list_f.txt"
    checksum: "2d40e2108e95528cd932aa55d83db02f"
    extra: true
  - dest: "assets/cpp/dev.sent"
    url: "https://raw.githubusercontent.com/kakaobrain/g2pM/170526efad0a3ef9b55a9ad4579f73218f9be06c/data/dev.sent"
    checksum: "b77b1bf201db01b0e8a4560142055e27"
    extra: true
  - dest: "assets/cpp/dev.lb"
    url: "https://raw.githubusercontent.com/kakaobrain/g2pM/170526efad0a3ef9b55a9ad4579f73218f9be06c/data/dev.lb"
    checksum: "81703a442e0f6bbbd26dffb510f1a3a2"
    extra: true
  - dest: "assets/cpp/test.sent"
    url: "https://raw.githubusercontent.com/kakaobrain/g2pM/170526efad0a3ef9b55a9ad4579f73218f9be06c/data/test.sent"
    checksum: "45b1f52c9bb9882f01d48c055bd4b70c"
    extra: true
  - dest: "assets/cpp/test.lb"
    url: "https://raw.githubusercontent.com/kakaobrain/g2pM/170526efad0a3ef9b55a9ad4579f73218f9be06c/data/test.lb"
    checksum: "352c37d31f2299aded7f69958eb100d2"
    extra: true
  - dest: "assets/evahan/zuozhuan_train_utf8.zip"
    url: "https://raw.githubusercontent.com/CIRCSE/LT4HALA/74d5d02d45c760bf4acdba24b674fe861a2c4672/2022/data_and_doc/zuozhuan_train_utf8.zip"
    checksum: "ffd485bbc06cc7f872002dfc9dc4f025"
    extra: true
  - dest: "assets/evahan/EvaHan_testa_gold.txt"
    url: "https://raw.githubusercontent.com/CIRCSE/LT4HALA/74d5d02d45c760bf4acdba24b674fe861a2c4672/2022/data_and_doc/EvaHan_testa_gold.txt"
    checksum: "09f066dee77d6804ea97620dbd72b728"
    extra: true

workflows:
  all: [convert, select, train, evaluate, package]
  demo: [convert, select, train, evaluate, package, show]
  dictionary: [dictionary-model, dictionary-test, dictionary-package]
  polyphones: [polyphones-fetch, polyphones-model]
  ready-made: [ready-made-modern, ready-made-classical]
  semeval: [semeval-fetch, semeval-table, semeval-model]
  zuozhuan: [zuozhuan-fetch, zuozhuan-tagger, zuozhuan-table, zuozhuan-model]

# Commands with quotes go through scripts.run, which takes them off on Windows.
commands:
  - name: convert
    help: "Annotate the corpora with the base pipeline, as DocBins"
    script:
      - 'python -m scripts.run spacy_wsd convert "${vars.train}" -o "corpus/${vars.name}.spacy" --base "${vars.base}" --inventory "${vars.inventory}"'
      - 'python -m scripts.run spacy_wsd convert "${vars.test}" -o "corpus/${vars.name}-test.spacy" --base "${vars.base}" --key "${vars.key}"'
    deps: ["${vars.train}"]
    outputs: ["corpus/${vars.name}.spacy", "corpus/${vars.name}-test.spacy"]
    # The other inputs can change too, but `deps` can list neither "none" nor two bare variables.
    no_skip: true

  - name: select
    help: "Choose the templates, and write the config"
    script:
      - 'python -m scripts.run spacy_wsd select "corpus/${vars.name}.spacy" -o "training/${vars.name}.cfg" --preset "${vars.preset}"'
    deps: ["corpus/${vars.name}.spacy"]
    outputs: ["training/${vars.name}.cfg"]

  - name: train
    help: "Fit the model with `spacy train`. The test corpus is only scored: it chooses nothing"
    script:
      - 'python -m scripts.run spacy train "training/${vars.name}.cfg" -o "training/${vars.name}" --paths.train "corpus/${vars.name}.spacy" --paths.dev "corpus/${vars.name}-test.spacy"'
    deps: ["corpus/${vars.name}.spacy", "corpus/${vars.name}-test.spacy", "training/${vars.name}.cfg"]
    outputs: ["training/${vars.name}/model-best"]

  - name: evaluate
    help: "Score the model on the test corpus"
    script:
      - 'python -m scripts.run spacy_wsd evaluate "training/${vars.name}/model-best" "corpus/${vars.name}-test.spacy" --output "metrics/${vars.name}.json" --report "metrics/${vars.name}.html"'
    deps: ["training/${vars.name}/model-best", "corpus/${vars.name}-test.spacy"]
    outputs: ["metrics/${vars.name}.json", "metrics/${vars.name}.html"]
    no_skip: true

  - name: package
    help: "Build a wheel of the model"
    script:
      - 'python -m scripts.run spacy_wsd package "training/${vars.name}/model-best" -o "packages/${vars.name}" --name "wsd_${vars.name}"'
    deps: ["training/${vars.name}/model-best"]
    outputs: ["packages/${vars.name}"]

  - name: show
    help: "Tag a few sentences"
    script:
      - 'python -m scripts.run scripts.show "training/${vars.name}/model-best" assets/sample_text.txt'
    deps: ["training/${vars.name}/model-best", "assets/sample_text.txt"]
    no_skip: true

  - name: dictionary-model
    help: "Build an all-words model from the dictionary. After a stop, it goes on where it was"
    script:
      - 'python -m scripts.run scripts.dictionary build "${vars.moe_dir}" "${vars.dictionary_preset}" "${vars.dictionary_labels}" training/dictionary'
    outputs: ["training/dictionary"]
    no_skip: true

  - name: dictionary-test
    help: "Score it on the dictionary's held-out examples, and tag a few sentences"
    script:
      - "python -m scripts.dictionary test training/dictionary assets/sample_text.txt metrics/dictionary.json"
    deps: ["training/dictionary"]
    outputs: ["metrics/dictionary.json"]
    no_skip: true

  - name: dictionary-package
    help: "Build a wheel of it, with the dictionary's notice"
    script:
      - "python -m spacy_wsd package training/dictionary -o packages/dictionary --name wsd_dictionary"
    deps: ["training/dictionary"]
    outputs: ["packages/dictionary"]

  - name: polyphones-fetch
    help: "Fetch CPP, and write it as tables"
    script:
      - 'python -m scripts.run scripts.fetch cpp "${vars.cpp_dir}"'
      - "python -m scripts.polyphones"
    outputs: ["corpus/cpp-dev.tsv", "corpus/cpp-test.tsv"]
    no_skip: true

  - name: polyphones-model
    help: "Train a model of readings on CPP's dev set, test it, and build a wheel"
    script:
      - 'python -m scripts.run spacy_wsd train corpus/cpp-dev.tsv --inventory "${vars.phrases}" --preset "${vars.preset}" -o training/polyphones'
      - "python -m spacy_wsd evaluate training/polyphones corpus/cpp-test.tsv -o metrics/polyphones.json"
      - "python -m spacy_wsd package training/polyphones -o packages/polyphones --name wsd_polyphones"
    deps: ["corpus/cpp-dev.tsv", "corpus/cpp-test.tsv"]
    outputs: ["training/polyphones", "metrics/polyphones.json", "packages/polyphones"]
    no_skip: true

  - name: ready-made-modern
    help: "Build builtin:modern from its inventory and raw text. After a stop, it goes on where it was"
    script:
      - 'python -m scripts.run scripts.ready_made modern "${vars.modern_text}"'
    deps: ["spacy_wsd/builtin/inventories"]
    outputs: ["spacy_wsd/builtin/models/modern"]

  - name: ready-made-classical
    help: "Build builtin:classical from its inventory and raw text. After a stop, it goes on where it was"
    script:
      - 'python -m scripts.run scripts.ready_made classical "${vars.classical_text}"'
    deps: ["spacy_wsd/builtin/inventories"]
    outputs: ["spacy_wsd/builtin/models/classical"]

  - name: semeval-fetch
    help: "Fetch SemEval-2007 Task 5, and stop if a checksum is wrong"
    script:
      - 'python -m scripts.run scripts.fetch semeval "${vars.semeval_dir}"'
    outputs: ["assets/semeval"]
    no_skip: true

  - name: semeval-table
    help: "He and Wang's table 4, on gold tokens"
    script:
      - "python -m scripts.semeval_table assets/semeval"
    deps: ["assets/semeval"]
    no_skip: true

  - name: semeval-model
    help: "Train, evaluate and package a model for raw text"
    script:
      - 'python -m scripts.run spacy project run all . --vars.name semeval --vars.train assets/semeval/train.tar.bz2 --vars.test assets/semeval/test.tar.bz2 --vars.key assets/semeval/ChineseLS.test.key --vars.base "${vars.semeval_base}" --vars.preset "${vars.preset}"'
    deps: ["assets/semeval"]
    outputs: ["packages/semeval"]
    no_skip: true

  - name: zuozhuan-fetch
    help: "Fetch the sense-tagged and the POS-tagged Zuo Zhuan, and stop if a checksum is wrong"
    script:
      - 'python -m scripts.run scripts.fetch zuozhuan "${vars.zuozhuan_dir}"'
      - 'python -m scripts.run scripts.fetch evahan "${vars.evahan_dir}"'
    outputs: ["assets/zuozhuan", "assets/evahan"]
    no_skip: true

  - name: zuozhuan-tagger
    help: "Train a tagger over characters, without the sentences of the sense test set"
    script:
      - "python -m scripts.evahan assets/evahan assets/zuozhuan/test_list_f.txt corpus/evahan"
      - "python -m spacy train scripts/tagger.cfg -o training/tagger --paths.train corpus/evahan/train.spacy --paths.dev corpus/evahan/dev.spacy --training.max_steps ${vars.tagger_steps}"
    deps: ["assets/evahan", "assets/zuozhuan/test_list_f.txt", "scripts/tagger.cfg"]
    outputs: ["training/tagger/model-best"]

  - name: zuozhuan-table
    help: "Yu et al.'s table 5 for this corpus, and whether the tagger helps"
    script:
      - "python -m scripts.zuozhuan_table assets/zuozhuan training/tagger/model-best"
    deps: ["assets/zuozhuan", "training/tagger/model-best"]
    no_skip: true

  - name: zuozhuan-model
    help: "Train, evaluate and package a model for raw Classical text in either script"
    script:
      - 'python -m scripts.run spacy project run all . --vars.name zuozhuan --vars.train assets/zuozhuan/train_list_f.txt --vars.test assets/zuozhuan/test_list_f.txt --vars.base "${vars.zuozhuan_base}" --vars.preset "${vars.zuozhuan_preset}"'
    deps: ["assets/zuozhuan", "training/tagger/model-best"]
    outputs: ["packages/zuozhuan"]
    no_skip: true
