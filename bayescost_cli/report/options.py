"""How a finished report is delivered."""

from collections.abc import Sequence

from bayescost_cli.core import flags
from bayescost_cli.core.frozen import frozen
from bayescost_cli.report import schema
from bayescost_cli.report.formats import ReportFormat


@frozen
class DeliveryOptions:
    format: ReportFormat | None = flags.choice(
        "FORMAT",
        "table, json, csv, md or html; by default -o's suffix, or table.",
        ReportFormat,
        effect=flags.Effect.NONE,
        not_for=["decide"],
    )
    plots: str | None = flags.flag(
        "FOLDER", "Write each of the report's plots here, as an SVG file.", file=flags.File.WRITTEN
    )
    fail_if: Sequence[str] = flags.repeated(
        "FORMULA",
        "Exit with 3 if this is true of the JSON report, as in 'realized.mean > 2'. Repeatable.",
        adds_up=True,
        effect=flags.Effect.NONE,
    )


@frozen(kw_only=True)
class UsersNames:
    """The names that the paths in `--fail-if` may have as keys."""

    classes: Sequence[str]
    actions: Sequence[str]
    params: Sequence[str] = ()
    constraints: Sequence[str] = ()
    challengers: Sequence[str] = ()  # with none of these, or no features, any such name will do
    features: Sequence[str] = ()

    def by_type(self) -> dict[object, Sequence[str]]:
        if_any = {schema.ChallengerName: self.challengers, schema.FeatureName: self.features}
        return {
            schema.ClassName: self.classes,
            schema.ActionName: self.actions,
            schema.ParamName: self.params,
            schema.ConstraintName: self.constraints,
            **{kind: names for kind, names in if_any.items() if names},
        }
