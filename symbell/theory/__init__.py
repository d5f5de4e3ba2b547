"""Each formula, written once on exact scalars, and the catalog that names them."""
