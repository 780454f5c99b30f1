"""`fit`: from a table of features and labels to a model."""

from bayescost_cli.job.listener import Listener
from bayescost_cli.learning.examples import Learnt, SideOutputs
from bayescost_cli.learning.fit_summary import summarize_fit
from bayescost_cli.learning.held_out import HeldOutWriter
from bayescost_cli.learning.job import FitJob
from bayescost_cli.learning.lesson import LessonReader
from bayescost_cli.tables.table import TableSource

__all__ = ["FitJob", "fit"]


def fit(job: FitJob, source: TableSource, side: SideOutputs, listener: Listener) -> Learnt:
    reader = LessonReader(job, side)
    with source.open(reader.bind) as table:
        lesson = reader.read(table, listener)
        classes, outcomes, features = lesson.classes, lesson.outcomes, lesson.table.features
        writer = side.held_out and HeldOutWriter(table, side.held_out, side.columns, classes, outcomes)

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
        if writer and result.held_out is not None:
            writer.write(
                lesson.examples,
                result.held_out,
                lambda rows: result.model.log_posteriors(lesson.table.matrix[rows]),
                job.on_bad,
                listener,
                result.judged,
            )
    return Learnt(result.model, summarize_fit(result, lesson, listener.warn), lesson.table.left_out)
