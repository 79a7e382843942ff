"""Parse the command line and hand over. Heavy imports wait until a command needs them."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from harness.core.errors import HarnessError, nearest_name
from harness.core.garbage import collect_rarely
from harness.core.resources import CONF
from harness.sweep.outcome import explain

COMMANDS = {
    "leaderboard": "print the ranking of the stored runs",
    "check": "test the stored runs against the thresholds in a YAML file",
    "ui": "open the stored runs in MLflow",
    "report": "write one HTML report that compares the stored runs, or one run's anew",
    "assign": "give new rows the clusters of a saved model",
    "columns": "show how each column of a table will be read, without fitting",
}
RENAMINGS = (
    ("--name", "0=TEXT", "with a folder: a cluster's name"),
    ("--label", "COLUMN=TEXT", "with a folder: a column's label"),
    ("--unit", "COLUMN=TEXT", "with a folder: a column's unit"),
)
INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")
EXAMPLES = """\
examples:
  harness dataset=hcv algorithm=kmeans
  harness dataset=hcv algorithm=dbscan algorithm.eps=1.52 algorithm.min_samples=12
  harness -m dataset=phenotypes,crescents algorithm=kmeans,dbscan seed=0,1,2
  harness dataset=table dataset.path=cohort.csv output=out
  harness +experiment=demo -j 2
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise HarnessError(f"{message}. See `{self.prog} --help`.")


def program() -> int:
    """``main`` in a process of its own."""
    collect_rarely()
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A terminal may lack a column name's letters.
            stream.reconfigure(errors="backslashreplace")
    try:
        command = arguments.pop(0) if arguments and arguments[0] in COMMANDS else "run"
        if command == "run" and arguments and arguments[0].isalpha():
            hint = nearest_name(arguments[0], COMMANDS)
            raise HarnessError(f"There is no command '{arguments[0]}'. {hint}")
        options = _parser(command).parse_intermixed_args(arguments)
        module = command if command in ("run", "assign", "report", "columns") else "stored"
        return getattr(import_module(f"harness.cli.{module}"), command)(options)
    except KeyboardInterrupt:
        print("\nInterrupted. Repeat the command to finish what is left.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # As under `| head`; the flush at exit must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        print(f"error: {explain(error)}", file=sys.stderr)
        return 2


def _parser(command: str) -> argparse.ArgumentParser:
    if command == "run":
        return _run_parser()
    parser = _Parser(prog=f"harness {command}", description=COMMANDS[command])
    if command == "columns":
        parser.add_argument("table", type=Path, help="a file, in any format that a run reads")
        parser.add_argument("settings", nargs="*", metavar="dataset.KEY=VALUE", help="as for a run")
        _add_config_dir(parser)
        return parser
    if command == "assign":
        parser.add_argument("model", type=Path, help="a run's model folder, or the run's folder")
        parser.add_argument("table", type=Path, help="the new rows, in any format that a run reads")
        parser.add_argument(
            "settings", nargs="*", metavar="dataset.KEY=VALUE", help="how to read the new rows"
        )
        parser.add_argument(
            "-o", "--output", type=Path, help="folder to write (default: results/...)"
        )
        _add_config_dir(parser)
        return parser
    parser.add_argument("--experiment", help="one MLflow experiment (default: all)")
    if command in ("leaderboard", "report"):
        parser.add_argument("--dataset", help="one data set (default: all)")
        parser.add_argument("--by", metavar="METRIC", help="rank by, say, ari (default: score)")
    if command == "leaderboard":
        parser.add_argument("--overall", action="store_true", help="rank across the data sets")
        parser.add_argument("--format", choices=["text", "json", "csv", "markdown"], default="text")
    elif command == "report":
        parser.add_argument("-o", "--output", type=Path, help="default: results/report.html")
        parser.add_argument("folder", nargs="?", type=Path, help="make this run's report again")
        for flag, example, text in RENAMINGS:
            parser.add_argument(flag, action="append", default=[], metavar=example, help=text)
    elif command == "check":
        parser.add_argument("gates", type=Path, help="a YAML file of thresholds")
    elif command == "ui":
        parser.add_argument(
            "--port", type=int, help="default: 5000, or a free one if that is taken"
        )
    return parser


def _run_parser() -> argparse.ArgumentParser:
    commands = "".join(f"  {name:<13}{text}\n" for name, text in COMMANDS.items())
    groups = "".join(
        f"  {group}={', '.join(sorted(file.stem for file in (CONF / group).glob('*.yaml')))}\n"
        for group in ("dataset", "preprocess", "algorithm")
    )
    parser = _Parser(
        prog="harness",
        description="Tune, score and track clustering algorithms. What is not given is tuned.",
        epilog=f"commands (harness COMMAND --help):\n{commands}\nchoices:\n{groups}\n{EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="NAME=VALUE", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over a,b,c values")
    parser.add_argument("-j", "--jobs", type=int, help="run a sweep in this many processes")
    parser.add_argument(
        "-c", "--cfg", choices=["job", "hydra", "all"], help="print the settings and stop"
    )
    parser.add_argument("-p", "--package", help="with --cfg, print one section")
    parser.add_argument("--resolve", action="store_true", help="with --cfg, fill in every ${...}")
    parser.add_argument(
        "-i", "--info", nargs="?", const="all", choices=INFO, help="print how Hydra composes them"
    )
    parser.add_argument("--config-name", "-cn", help="your file to use in place of harness.yaml")
    parser.add_argument("--version", action="store_true", help="print the version and stop")
    _add_config_dir(parser)
    return parser


def _add_config_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config-dir",
        "-cd",
        "--config-path",
        "-cp",
        type=Path,
        help="a folder of your own YAML files",
    )
