"""From files to formulas: finding mathematics, expanding macros, and parsing."""
