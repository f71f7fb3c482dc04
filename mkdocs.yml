site_name: pysetops
use_directory_urls: false # so that site/ can be read without a server

theme:
  name: material
  font: false
  features: [navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra_css: [style.css]

nav:
  - Overview: index.md
  - Tasks:
      - posting-lists.md
      - similar-rows.md
      - joins.md
      - communities.md
      - pooling.md
      - tensors.md
  - Interfaces:
      - coming-from.md
      - arrays.md
      - files.md
      - command-line.md
      - networkx.md
      - distributed.md
  - Reference:
      - api.md
      - limits.md
      - performance.md
      - architecture.md

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            line_length: 90
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            inherited_members: true
            show_root_heading: true
            show_source: false
