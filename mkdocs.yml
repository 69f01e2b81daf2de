site_name: deap-fs
site_description: Which columns of my table matter, how much, and how sure can I be?
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: |
  *.py
  __pycache__/
extra_css:
  - tables.css
nav:
  - A first run: index.md
  - Reading the answer: answer.md
  - Using the answer: apply.md
  - Kinds of target: targets.md
  - Files: files.md
  - Pools, checkpoints and clusters: running.md
  - scikit-learn: scikit-learn.md
  - Composing with DEAP: deap.md
  - Comparing searches: compare.md
  - Case retrieval: retrieval.md
  - Methods: methods.md
  - The papers, reproduced: papers.md
  - Benchmarks: benchmarks.md
  - Shell reference: shell.md
  - Python reference: reference.md
  - Architecture: architecture.md
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - tables
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options:
              warn_unknown_params: false
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_docstring_examples: true
            merge_init_into_class: true
            separate_signature: true
            filters: ["!^_", "^__call__$"]
            inherited_members: true
            extensions: [docs/fill_docstrings.py]
