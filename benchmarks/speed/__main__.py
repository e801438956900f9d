"""The speed benchmark, beside another checkout if one is given."""

import argparse
import time
from pathlib import Path

from benchmarks.data import Bench
from benchmarks.speed import GROUPS, PARTS, run


def main() -> None:
    names = [*GROUPS, *PARTS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=names, metavar="PART", help=", ".join(names))
    parser.add_argument("--data", type=Path, required=True, help="a folder with adult.csv and the other tables")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="another version's folder")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="where the files are made")
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows and files")
    options = parser.parse_args()
    if options.against and not (options.against / "muse_app").is_dir():
        parser.error(f"{options.against} is not a checkout of MUSE")
    options.work.mkdir(parents=True, exist_ok=True)
    started = time.monotonic()
    run(Bench(options.data, options.work, ["adult"], options.parts, options.quick), options.against)
    print(f"({time.monotonic() - started:.0f} s)")


if __name__ == "__main__":
    main()
