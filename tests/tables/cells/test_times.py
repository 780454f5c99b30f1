from datetime import UTC, datetime

import numpy as np
import pytest

from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.times import DateOrder, Period, complaint, name_periods, read_times


def read_time(text, order=None):
    return read_times(arrow.from_texts([text]), order)[0]


def seconds(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        "2026-04-07", " 2026-04-07 ", "20260407", "2026/04/07", "2026/4/7", "2026.04.07", "7.4.2026",
        "7. 4. 2026", "2026-W15-2", "7 April 2026", "April 7th, 2026", "Apr. 7, 2026", "07-APR-2026",
        "07APR2026", "Tuesday, 7 Apr 2026", "2026-Apr-07", "2026-04-07T00:00:00Z", "7.4.2026 12:00 AM",
    ],
)  # fmt: skip
def test_a_day(text):
    assert read_time(text) == seconds(2026, 4, 7)


@pytest.mark.parametrize(
    "text",
    [
        "2026-04-07T21:05", "2026-04-07 21:05:00.000", "2026-04-07T21:05:00+09:00",
        "2026-04-07 21:05:00-0500",
        "2026-04-07 21:05:00 UTC", "2026-04-07 21:05:00+00", "20260407T210500Z", "Apr 7, 2026 9:05 PM",
        "April 7, 2026 at 9:05\u202fp.m.", "07APR2026:21:05:00", "Tue, 07 Apr 2026 21:05:00 GMT",
        "2026-04-07T21:05:00.000000000", "Tue Apr  7 21:05:00 2026", "Tue Apr 07 21:05:00 +0000 2026",
    ],
)  # fmt: skip
def test_a_time_is_taken_as_written_whatever_its_zone(text):
    assert read_time(text) == seconds(2026, 4, 7, 21, 5)


@pytest.mark.parametrize(
    "text",
    ["", "soon", "2026", "2026.4", "46119", "2026-02-30", "2026-04-07 24:30", "7 Apr 2026 13:00 PM", "14:30"],
)
def test_no_time(text):
    assert np.isnan(read_time(text))
    assert "--dates" not in complaint(text, None)[1]


@pytest.mark.parametrize("text", ["4/7/2026", "4-7-2026", "25/12/2026", "4.7.26", "07-Apr-26"])
def test_an_open_order_or_century_is_not_guessed(text):
    assert np.isnan(read_time(text))
    assert "--dates" in complaint(text, None)[1]


def test_the_order_settles_it():
    assert read_time("4/7/26 9:05", DateOrder.MDY) == seconds(2026, 4, 7, 9, 5)
    assert read_time("4/7/1999", DateOrder.DMY) == seconds(1999, 7, 4)
    assert read_time("2026/4/7", DateOrder.DMY) == seconds(2026, 4, 7)
    assert "in the order mdy" in complaint("25/12/2026", DateOrder.MDY)[0]


def test_a_cell_reads_the_same_beside_any_other():
    plain = ["2026-04-07", "2026-04-07T21", "1969-12-31 23:59:59.5", "2026-04-07 21:05:07.25"]
    alone = read_times(arrow.from_texts(plain))
    assert read_times(arrow.from_texts([*plain, "?"]))[:-1].tolist() == alone.tolist()


@pytest.mark.parametrize(
    ("period", "form"),
    [
        (Period.HOUR, "%Y-%m-%dT%H"),
        (Period.DAY, "%Y-%m-%d"),
        (Period.WEEK, "%G-W%V"),
        (Period.MONTH, "%Y-%m"),
    ],
)
def test_periods_are_named_as_the_standard_library_does(period, form):
    times = np.random.default_rng(0).uniform(-1e9, 2e9, 3000)
    names, positions = name_periods(times, period)
    assert names == sorted(names)
    assert [names[at] for at in positions] == [datetime.fromtimestamp(t, UTC).strftime(form) for t in times]
