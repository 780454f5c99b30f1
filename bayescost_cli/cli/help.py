"""A command's help: its flags by subject, those that most runs need first."""

from typing import Any

from typer.core import TyperCommand

from bayescost_cli.commands import load_command

# A command shows those that it has. Its own `headings` come second, and any flag left over comes last.
_MOST_NEEDED = "costs table columns dialect prob model label classes truth runs output report format"
_SUBJECTS = {
    "Scores that --prob does not fit": "prob-pattern prob-vector prob-classes forecast scores normalize",
    "Costs": "set limit",
    "Outcomes": "labels id label-default mature weight group",
    "Actions that were taken": "decided treatment observed propensity",
    "More in the report": "by compare versus versus-model sweep reference weight-by-evidence plots",
    "The output table": "add keep prefix precision output-format",
    "Scheduled runs": "job fail-if state quiet",
    "Exploring": "explore seed",
    "Bad rows and doubts": "on-bad rejects fallback trust",
    "Reading the input": "input-format delimiter decimal header skip skip-after missing dates encoding sheet",
}

_TOLD_APART_IN = ("decide", "report", "fit")
_EASILY_CONFUSED = {
    "--label COLUMN": "The column of true outcomes.",
    "--labels FILE": "A second table that holds that column (report, fit).",
    "--compare COLUMN": "Other decisions, taken as they are.",
    "--versus COLUMN": "Another model's scores, decided under the same costs.",
    "--decided COLUMN": "Past actions, to judge them (report) or allow for the outcomes that they hid (fit).",
    "--treatment COLUMN": "Past actions that changed the outcomes (fit).",
    "--prob fraud=score": "One column for one class.",
    "--prob-pattern p_{}": "A column for each class, named alike.",
    "--prob-vector COLUMN": "One column for all classes, as in [0.9, 0.1].",
    "--prob-classes COLUMN": "The column that names the classes of that one.",
}


class GroupedHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        records = {
            str(parameter.name).replace("_", "-"): record
            for parameter in self.get_params(ctx)
            if (record := parameter.get_help_record(ctx))
        }
        own = load_command(str(self.name)).headings
        headings = {"Arguments": "inputs", "Most runs need only these": _MOST_NEEDED, **own, **_SUBJECTS}
        sections = {
            heading: [records.pop(name) for name in names.split() if name in records]
            for heading, names in headings.items()
        }
        sections["Other options"] = list(records.values())
        if self.name in _TOLD_APART_IN:
            sections["Easily confused"] = list(_EASILY_CONFUSED.items())
        for heading, lines in sections.items():
            if lines:
                with formatter.section(heading):
                    formatter.write_dl(lines)
