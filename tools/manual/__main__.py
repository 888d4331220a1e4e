"""Rewrites the manual's reference tables. `scripts/refresh-docs` runs this.

python3 -m tools.manual build/gpuadvise [--check]
"""

import argparse
import difflib
import sys
from pathlib import Path

from tools.manual.blocks import refreshed, rewrite
from tools.manual.tables import all_tables


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="with describe_operations beside it")
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if stale")
    arguments = parser.parse_args()

    tables = all_tables(arguments.program.absolute())
    if not arguments.check:
        rewrite(tables)
    elif stale := refreshed(tables):
        for page, text in stale.items():
            old, new = page.read_text("utf-8").splitlines(True), text.splitlines(True)
            sys.stdout.writelines(difflib.unified_diff(old, new, str(page), "generated", n=0))
        raise SystemExit("These tables are stale: run scripts/refresh-docs.")


if __name__ == "__main__":
    main()
