"""The command line's grammar. Each subcommand names the module and the function that run it."""

import argparse
import re
from pathlib import Path
from typing import Any, NoReturn

from muse_app.errors import UserError
from muse_app.version import VERSION


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message[0].upper()}{message[1:]}. See “{self.prog} --help”.")


def count(text: str) -> int:
    """A whole number, with or without marks between its thousands."""
    grouped = re.fullmatch(r"\d{1,3}([,._' ]\d{3})+", text.strip())
    return int(re.sub(r"\D", "", text) if grouped else text)


def rate(text: str) -> float:
    """Such as 1e-6, 0.001, 0,001 or 0.1%."""
    number = float(text.strip().removesuffix("%").replace(",", "."))
    return number / 100 if "%" in text else number


def seed(text: str) -> int:
    if not 0 <= int(text) < 2**63:
        raise ValueError(text)
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="muse-app",
        description="Make synthetic tables that carry an invisible mark, and find the mark again. "
        "With no command, opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"muse-app {VERSION}")
    parser.set_defaults(command=("window", "open_window"), files=[])
    commands = parser.add_subparsers(metavar="COMMAND")
    window = _add(commands, "window", "window.open_window", "open the window, with any files in it")
    window.add_argument("files", nargs="*", type=Path, metavar="FILE")
    _add(commands, "demo", "making.demo", "do the whole job on the sample, in a scratch folder with a throwaway key")
    for add in (_keys, _train, _import, _generate, _check, _quality, _kits, _history):
        add(commands)
    return parser


def _add(commands: Any, name: str, function: str, summary: str) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
    parser.set_defaults(command=tuple(function.split(".")))
    return parser


def _output(parser: argparse.ArgumentParser, name: str, summary: str, required: bool = True) -> None:
    parser.add_argument("-o", "--output", type=Path, required=required, metavar=name, help=summary)


def _computing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=seed, metavar="S", help="repeat a run exactly, on the same device")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda", "mps"), default="auto")


def _reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the table, where MUSE guesses wrong")
    group.add_argument("--sheet", metavar="NAME")
    group.add_argument("--encoding", metavar="NAME")
    group.add_argument("--separator", metavar="CHARACTER")
    group.add_argument("--header-row", type=int, metavar="N", help="the row of the column names; 0 for none")


def _keys(commands: Any) -> None:
    keys = commands.add_parser("key", help="create and list keys").add_subparsers(metavar="ACTION", required=True)
    _add(keys, "new", "keeping.new_key", "create a key").add_argument("name", metavar="NAME")
    _add(keys, "list", "keeping.list_keys", "list the keys, where they are kept and whether they are backed up")


def _kits(commands: Any) -> None:
    kits = commands.add_parser("kit", help="back up a key, or carry it to another computer")
    actions = kits.add_subparsers(metavar="ACTION", required=True)
    export = _add(actions, "export", "keeping.export_kit", "save a key with its profiles, recipients and releases")
    export.add_argument("--key", required=True, metavar="NAME")
    _output(export, "FILE", "the kit to write")
    _add(actions, "import", "keeping.import_kit", "merge a kit or backup").add_argument(
        "file", type=Path, metavar="FILE"
    )


def _history(commands: Any) -> None:
    parser = _add(commands, "history", "keeping.show_history", "list the releases and checks")
    parser.add_argument("words", nargs="*", metavar="WORD", help="list only entries that hold all of these")
    _output(parser, "FILE", "save the list as CSV or XLSX", required=False)


def _train(commands: Any) -> None:
    parser = _add(commands, "train", "making.train", "train a generator on a table")
    parser.add_argument("table", type=Path, metavar="TABLE")
    _output(parser, "MODEL.muse", "the generator to write")
    parser.add_argument("--kind", choices=("fast", "tabsyn", "masked", "private"), default="fast")
    parser.add_argument("--epsilon", type=float, metavar="E", help="the privacy budget of --kind private (default 8)")
    parser.add_argument(
        "--type", action="append", default=[], metavar="COLUMN=TYPE", help="correct a column's type; may be repeated"
    )
    parser.add_argument(
        "--read-as", action="append", default=[], metavar="COLUMN=WAY", help="settle a column that reads in two ways"
    )
    _computing(parser)
    _reading(parser)


def _import(commands: Any) -> None:
    parser = _add(commands, "import", "making.import_generator", "load a TabSyn folder, or another tool's rows")
    parser.add_argument("path", type=Path, metavar="PATH")
    _output(parser, "MODEL.muse", "the generator to write")
    parser.add_argument("--synthetic", action="store_true", help="confirm that the file's rows are not real records")
    _reading(parser)


def _generate(commands: Any) -> None:
    parser = _add(commands, "generate", "making.generate", "make a synthetic table")
    parser.add_argument("model", type=Path, metavar="MODEL.muse")
    parser.add_argument("--rows", type=count, required=True, metavar="N")
    _output(parser, "OUT", "a .csv, .xlsx or .parquet file")
    marking = parser.add_mutually_exclusive_group(required=True)
    marking.add_argument("--key", metavar="NAME", help="mark the table with this key")
    marking.add_argument("--unmarked", action="store_true")
    parser.add_argument(
        "--recipient", action="append", default=[], metavar="NAME", help="whose copy it is; repeat for one table each"
    )
    parser.add_argument("--recipients", type=Path, metavar="FILE", help="a UTF-8 text file with one name on each line")
    parser.add_argument("--same-recipient", action="store_true", help="accept another spelling of a known recipient")
    parser.add_argument("--purpose", metavar="TEXT", help="a note for the history")
    parser.add_argument("--where", action="append", default=[], metavar="CONDITION", help="such as 'region = North'")
    parser.add_argument("--excerpt", type=count, metavar="N", help="the fewest rows that must be recognised (50)")
    parser.add_argument("--least-visible", action="store_true", help="mask repeated tokens")
    _computing(parser)
    method = parser.add_argument_group("the method")
    method.add_argument("--scheme", choices=("rare", "jv", "pc"), default="rare")
    method.add_argument("--candidates", type=int, metavar="M", help="rows drawn for each one kept")
    method.add_argument("--keyed-positions", action="store_true", help="jv: the key picks the columns")
    method.add_argument("--log-bins", action="store_true", help="pc: bin numbers in the log domain")


def _check(commands: Any) -> None:
    parser = _add(commands, "check", "checking.check", "look for your marks in files or folders")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--key", metavar="NAME", help="try only this key")
    parser.add_argument("--false-alarm", type=rate, default=1e-6, metavar="P", help="per file (default 1e-6)")
    parser.add_argument("--recipient", action="append", default=[], metavar="NAME", help="try this name as well")
    parser.add_argument("--json", action="store_true", help="print one line of JSON per file")
    parser.add_argument(
        "--report", action="append", default=[], type=Path, metavar="FILE", help="save the evidence as .pdf or .json"
    )
    _output(parser, "FILE", "save the table of results as CSV or XLSX", required=False)
    _reading(parser)


def _quality(commands: Any) -> None:
    parser = _add(commands, "quality", "making.quality", "compare a generator or a generated table with the real one")
    parser.add_argument("generated", type=Path, metavar="MODEL.muse|FILE")
    parser.add_argument("--real", type=Path, required=True, metavar="TABLE", help="the table that was learnt from")
    parser.add_argument("--held-out", type=Path, metavar="TABLE", help="real rows that the generator never saw")
    parser.add_argument("--marked", type=Path, metavar="FILE", help="marked output, to show what the mark costs")
    parser.add_argument("--predict", metavar="COLUMN", help="measure usefulness for predicting this column")
    _reading(parser)
