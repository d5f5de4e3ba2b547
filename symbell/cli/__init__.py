"""The command line: arguments in, text out. A command imports SymPy only once it runs."""
