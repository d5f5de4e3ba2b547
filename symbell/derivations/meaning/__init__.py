"""From syntax to typed trees: what each symbol means, in each admissible reading."""
