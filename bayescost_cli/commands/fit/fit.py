"""`fit`: from a table of features and labels to a model."""

from dataclasses import replace

from bayescost_cli.commands.fit.examples import Learnt, SideOutputs
from bayescost_cli.commands.fit.fit_summary import summarize_fit
from bayescost_cli.commands.fit.held_out import HeldOutWriter
from bayescost_cli.commands.fit.job import FitJob
from bayescost_cli.commands.fit.lesson import LessonReader
from bayescost_cli.commands.fit.uplift_summary import summarize_uplift
from bayescost_cli.core.listener import Listener
from bayescost_cli.tables.io.table import TableSource

__all__ = ["FitJob", "fit"]


def fit(job: FitJob, source: TableSource, side: SideOutputs, listener: Listener) -> Learnt:
    reader = LessonReader(job, side)
    with source.open(reader.bind) as table:
        lesson = reader.read(table, listener)
        classes, outcomes, features = lesson.classes, lesson.outcomes, lesson.table.features
        actions = lesson.treatments.names if lesson.treatments else ()
        writer = side.held_out and HeldOutWriter(
            table, side.held_out, side.columns, classes, outcomes, actions
        )

        from bayescost_cli.models.fitting.methods import fit_model  # loads scipy

        result = fit_model(
            classes,
            features,
            lesson.matrix,
            outcomes,
            job.recipe,
            listener.warn,
            listener.progress,
            lesson.ties,
        )
        model, held_out, more = result.model, result.held_out, []
        if lesson.treatments:
            from bayescost_cli.models.fitting.uplift.effects import fit_effects

            taken, seed = lesson.treatments.taken, job.recipe.seed
            found = fit_effects(
                result, lesson.matrix, outcomes, actions, taken, lesson.ties, seed, listener.progress
            )
            model, held_out = replace(model, effects=found.effects), found.held_out
            more = [summarize_uplift(found, classes)]
        if writer and held_out is not None:
            writer.write(
                lesson.examples,
                held_out,
                lambda rows: model.log_posteriors(lesson.table.matrix[rows]),
                job.on_bad,
                listener,
                result.judged,
            )
    return Learnt(model, summarize_fit(result, lesson, listener.warn) + more, lesson.table.left_out)
