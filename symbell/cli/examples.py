"""symbell examples"""

from __future__ import annotations

import json
from argparse import Namespace

from symbell.examples import names, path, source


def examples(options: Namespace) -> int:
    if options.name:
        print(path(options.name).read_text(encoding="utf-8"), end="")
    elif options.json:
        print(json.dumps({name: source(name) for name in names()}, indent=2))
    else:
        width = max(map(len, names()))
        print("\n".join(f"{name:{width}}  {source(name)}" for name in names()))
    return 0
