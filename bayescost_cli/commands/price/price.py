"""Read the history, settle the prices, write them into the cost file, and check what was written."""

import json
import keyword
import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace

from bayescost_cli.commands.decide.job import LoadedJob
from bayescost_cli.commands.decide.passes import Passes, RunOutputs
from bayescost_cli.commands.decide.run import bound
from bayescost_cli.commands.price.cost_text import CostText
from bayescost_cli.commands.price.guarantees import Guarantee, guarantees_of
from bayescost_cli.commands.price.history import History, advise, assumptions
from bayescost_cli.commands.price.job import PricingJob
from bayescost_cli.commands.price.samples import check_sample, require_usable_labels
from bayescost_cli.commands.price.settling import settle, with_constraints
from bayescost_cli.core import flags
from bayescost_cli.core.errors import BayescostError, Place, counted, listed, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.listener import Listener
from bayescost_cli.costs.constraints import Constraint, read_constraints
from bayescost_cli.costs.document import Entry
from bayescost_cli.costs.file import CostFile
from bayescost_cli.report.buckets import Ties
from bayescost_cli.tables.io.destination import Destination
from bayescost_cli.tables.io.table import TableSource


@frozen
class Pricing:
    text: CostText
    data: bytes
    file: CostFile  # what `data` loads as
    unguaranteed: CostFile
    history: History
    guarantees: Sequence[Guarantee]
    assumed: str


def price(
    options: PricingJob,
    job: LoadedJob,
    source: TableSource,
    listener: Listener,
    rejects: Destination | None = None,
) -> Pricing:
    asked = _to_be_priced(job, listener)
    free = with_constraints(asked, asked.constraints.values(), price=0.0, aim=None, hard=False, priced_on=())
    history, guarantees, origin = _read(replace(job, costs=free), options.runs, source, rejects, listener)
    listener.progress("Finding the prices")
    file, unguaranteed = settle(free, history, guarantees)
    restored = (
        replace(each, hard=asked.constraints[name].hard, priced_on=origin if each.confidence else ())
        for name, each in file.constraints.items()
    )
    file = with_constraints(file, restored)
    assumed = assumptions(file, history, options.runs)
    text = CostText(file, _origin(options, source, assumed))
    data, loaded = text.written(options.output or "", listener.warn)
    _check(loaded, history, guarantees)
    advise(loaded, history, options.runs, listener.warn)
    return Pricing(text, data, loaded, unguaranteed, history, guarantees, assumed)


def _to_be_priced(job: LoadedJob, listener: Listener) -> CostFile:
    file, weight = job.costs, job.options.truth.weight
    if not (file.constraints or file.limits):
        hint = "add one, or pass --limit; without any, decide takes each row alone as it is"
        raise BayescostError("there is no limit or constraint to price", Place(file.source), hint)
    if file.limits and weight is not None:
        listener.warn(
            f"a limit counts rows and not weights, so its constraint divides by {quoted(weight)}, which "
            "later runs need too; to count the weights, write it under constraints yourself"
        )
    overridden = [file.grid.actions.index(name, Place("--limit")) for name in job.options.costs.limit]
    return _limits_as_constraints(file, overridden, weight)


def _read(
    job: LoadedJob, runs: float, source: TableSource, rejects: Destination | None, listener: Listener
) -> tuple[History, list[Guarantee], tuple[str, ...]]:
    """Also give where the scores come from."""
    asking = next((each for each in job.costs.constraints.values() if each.confidence is not None), None)
    if asking:
        require_usable_labels(job, asking)
    with bound(job, source, listener) as (binding, table):
        passes = Passes(binding, table, RunOutputs(rejects=rejects), listener)
        passes.prepare()
        history = History(binding, runs)
        for reading in passes.preview("Reading the history"):
            history.add(reading)
        sums = passes.decide().whole()  # this pass deals with the bad rows, and gives the warnings
        if asking:
            binding.truth.warn_of_gaps(listener.warn, sums["labelled_by_class"].tolist(), len(history))
    if not (history.blocks and history.weights.any()):
        raise BayescostError("the history has no row to make prices from", hint="check the input")
    ties, group = 1.0, binding.column_names().get("group")
    if asking and group:
        ties = Ties.of(sums).of_shares(len(history))
        listener.warn(
            f"the guarantee is approximate: rows with the same {listed(group)} are alike, so by estimate "
            f"{ties:.1f} of them tell as much as one"
        )
    guarantees = guarantees_of(job.costs, history, ties)
    if asking:
        check_sample(job, history, guarantees, sums, listener.warn)
    return history, guarantees, tuple(binding.scorers[None].origin)


def _origin(options: PricingJob, source: TableSource, assumed: str) -> list[str]:
    incidental = flags.names_with(PricingJob, flags.Effect.NONE)
    given = {name: value for name, value in flags.recorded(options).items() if name not in incidental}
    made = f"made from {listed(source.names, 3)}"
    return [f"{made} with {shlex.join(flags.words(given))}" if given else made, assumed]


def _check(file: CostFile, history: History, guarantees: Sequence[Guarantee]) -> None:
    actions = history.at_prices(file)
    missed = [each.constraint.name for each in guarantees if not each.is_vouched_for(actions)]
    for name, each in file.constraints.items():
        if each.confidence is None and not history.usage(file, name, actions).is_kept.all():
            missed.append(name)
    if missed:
        message = f"the prices that were found do not keep {listed(missed)} on {counted(len(history), 'row')}"
        hint = "some costs differ by a tiny part of their size; round them in the formulas"
        raise BayescostError(message, Place(file.source), hint)


def _limits_as_constraints(file: CostFile, overridden: Collection[int], weight: str | None) -> CostFile:
    """A limit has no price, so it becomes a constraint named for its action. `--limit` names `overridden`."""
    constraints = dict(file.constraints)
    for action in file.limits:
        name, new = file.actions[action], _constraint(file, action, weight)
        if action in overridden and (earlier := constraints.get(name)) and _counts_alike(earlier, new):
            # It was this limit, and is priced again.
            new = replace(new, hard=earlier.hard and not new.is_mean)
        else:
            while name in constraints:
                name += "_limit"
        constraints[name] = replace(new, name=name)
    return replace(file, limits={}, constraints=constraints)


def _constraint(file: CostFile, action: int, weight: str | None) -> Constraint:
    name, limit = file.actions[action], file.limits[action]
    takes = f"action == {_literal(name)}"
    # Weights count in a constraint and not in a limit, so they are divided out.
    if weight is None:
        keys = {"mean" if limit.is_share else "sum": takes}
    elif limit.is_share:
        keys = {"mean": takes, "among": f"1 / {_column(weight, file)}"}
    else:
        keys = {"sum": f"({takes}) / {_column(weight, file)}"}
    source = f"the limit on {quoted(name)}"
    entries = {key: Entry(text, source, 1) for key, text in (keys | {"at_most": limit.text}).items()}
    section = Entry({name: Entry(entries, source, 1)}, source, 1)
    constraint = read_constraints(section, file.scope.over(file.grid.classes, file.grid.actions))[name]
    return replace(constraint, place=Place(file.source))


def _counts_alike(earlier: Constraint, new: Constraint) -> bool:
    texts = [[formula.text for formula in each.terms] for each in (earlier, new)]
    return earlier.is_at_most and not earlier.per and texts[0] == texts[1]


def _column(name: str, file: CostFile) -> str:
    is_taken = keyword.iskeyword(name) or name in ("truth", "action", *file.params, *file.lookups)
    return name if name.isascii() and name.isidentifier() and not is_taken else f"col({_literal(name)})"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
