"""How many known sensor sites the reader finds in a folder of repositories.

    python benchmarks/corpus.py FOLDER SITES.tsv

FOLDER holds one `<owner>+<name>` folder for each repository. The table has the columns repo, path and line. A site is
one place in the source, so a sensor that a loop makes ten times counts once. The table does not heed
.airflowignore, so the files that it hides are searched too, and counted apart.
"""

import argparse
import csv
import sys
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from advisor.model import Reading
from advisor.reading import intake, pool

LEAST_FOUND = 0.99
MOST_FALSE = 0.02


def sites_in(reading: Reading) -> set[tuple[str, int]]:
    return {(sensor.file, sensor.line) for _, sensor in reading.sensors()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sites", type=Path)
    options = parser.parse_args()
    expected = defaultdict(set)
    with options.sites.open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            expected[row["repo"].replace("/", "+")].add((row["path"], int(row["line"])))
    wanted = found = false = ignored = 0
    for repository in sorted(path for path in options.folder.iterdir() if path.is_dir()):
        upload = intake.from_paths([repository])
        reading = pool.read(replace(upload, ignored=()))
        sites = sites_in(reading)
        known = expected[repository.name]
        ignored += len(known & sites - sites_in(pool.read(upload))) if upload.ignored else 0
        for label, listed in (("missed", known - sites), ("false", sites - known)):
            for path, line in sorted(listed):
                print(f"{label:7} {repository.name}/{path}:{line}")
        for error in reading.errors:
            print(f"unread  {repository.name}/{error.file}:{error.line}: {error.message}")
        wanted, found, false = wanted + len(known), found + len(known & sites), false + len(sites - known)
    print(f"{found} of {wanted} sites found ({found / wanted:.1%}); {false} false ({false / (found + false):.1%})")
    print(f".airflowignore hides {ignored} of them, so `convert` lists {(found - ignored) / wanted:.1%}")
    return int(found < LEAST_FOUND * wanted or false >= MOST_FALSE * (found + false))


if __name__ == "__main__":
    sys.exit(main())
