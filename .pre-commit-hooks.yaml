- id: symbell-check
  name: check derivations
  description: Finds false steps in mathematics about Markov decision processes.
  entry: symbell check
  language: python
  files: (?i)\.(md|markdown|mdx|qmd|rmd|myst|tex|ltx|rst|ipynb)$
  require_serial: true
