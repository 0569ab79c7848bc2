site_name: oldmaid
site_description: Old Maid with one bluff, for reinforcement learning
strict: true
use_directory_urls: false  # so that the site opens from a folder, with no server
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another host
hooks: [docs/site/linked_files.py]
exclude_docs: site/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [envs, agents, training]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
nav:
  - index.md
  - Getting started:
      - install.md
      - tutorial.md
      - rules.md
      - shipped.md
  - How-to:
      - how-to/train.md
      - how-to/sweep.md
      - how-to/record.md
      - how-to/models.md
      - how-to/people.md
      - agents.md
      - libraries.md
      - table.md
      - replays.md
  - Measuring:
      - how-to/measure.md
      - benchmark.md
      - solver.md
      - exploitability.md
      - suites.md
  - Research problems:
      - planner.md
      - strangers.md
      - safety.md
      - bluffing.md
  - Reference:
      - glossary.md
      - environment.md
      - training.md
      - formats.md
      - commands.md
      - api.md
      - speed.md
      - architecture.md
