"""python3 -m tools.programs port|time|score, from the top of the repository."""

import argparse
import sys
from pathlib import Path

from tools.programs import ports, score, timing


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.programs")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, description: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=description.splitlines()[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    command("port", str(ports.__doc__)).add_argument("program", type=Path)

    timer = command("time", str(timing.__doc__))
    timer.add_argument("programs", nargs="+", type=Path)
    timer.add_argument("--out", type=Path, required=True, help="rows go to OUT/SET/timings.csv")
    timer.add_argument("--machine", default="machine.json", help="the host's calibrated profile")
    timer.add_argument("--dry-run", action="store_true", help="run both sides on the CPU")

    scorer = command("score", str(score.__doc__))
    scorer.add_argument("gpuadvise")
    scorer.add_argument("sets", nargs="+", type=Path, help="folders with a timings.csv")
    scorer.add_argument("--python", default=sys.executable, help="one with the three libraries")
    scorer.add_argument("--sizes", nargs="+")
    scorer.add_argument("--only", nargs="+", metavar="NAME", help="programs or runtimes")
    scorer.add_argument("--keep", type=Path, metavar="DIR", help="keep traces here, and reuse them")
    scorer.add_argument("--worst", type=int, default=10, help="how many rows to list")
    scorer.add_argument("--json", action="store_true")

    options = parser.parse_args()
    if options.command == "port":
        print(ports.port_of(options.program))
        return 0
    return (timing if options.command == "time" else score).main(options)


if __name__ == "__main__":
    sys.exit(main())
