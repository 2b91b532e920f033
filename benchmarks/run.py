"""`make bench`: every benchmark, or those named as arguments."""

import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    modules = sorted(path.stem for path in Path(__file__).parent.glob("*.py"))
    chosen, sys.argv[1:] = sys.argv[1:], []
    for name in chosen or modules:
        if name not in ("run", "harness", "labelled", "running") and (chosen or not name.startswith("fit_")):
            benchmark = import_module(name)
            print(f"\n{name}: {(benchmark.__doc__ or '').splitlines()[0]}", flush=True)
            benchmark.main()
