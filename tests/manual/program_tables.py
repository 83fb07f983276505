"""The manual's tables of the command and the API. Each function returns one table."""

from argparse import SUPPRESS, ArgumentParser
from importlib import import_module

from diagnosis.api.reference import operations_of
from diagnosis.api.root import description
from knowledge.clinical import advice_json
from lexmed.cli import COMMANDS
from tests.manual.markdown import code, table


def commands():
    return table(("Command", "Does"), ((f"`lexmed {name}`", summary) for name, summary in COMMANDS.items()))


def options():
    def rows(command):
        parser = ArgumentParser()
        import_module(f"lexmed.cli.{command}").add_arguments(parser)
        for action in parser._actions:
            if action.dest != "help" and action.help != SUPPRESS:
                value = [] if action.nargs == 0 else [action.metavar or action.dest.upper()]
                yield (
                    code(command),
                    code(" ".join([*action.option_strings, *value])),
                    (action.help or "") % vars(action),
                )

    return table(("Command", "Argument", "Means"), (row for command in COMMANDS for row in rows(command)))


def requests():
    return table(
        ("Request", "Does", "Needs a token"),
        (
            (f"`{each.method} {each.path}`", each.summary, "yes" if each.needs_token else "no")
            for each in operations_of(description())
        ),
    )


def advice_keys():
    groups = (value for name, value in vars(advice_json).items() if name.isupper())
    members = (member for group in groups for member in group)
    return table(("Key", "Holds"), ((code(member.name), member.description or "") for member in members))


TABLES = (commands, options, requests, advice_keys)
