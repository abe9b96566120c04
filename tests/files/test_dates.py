"""Dated readings count from their stage's start, which is asked for and never guessed."""

from datetime import date, datetime

import pytest

from seeplab.execution.store import key
from seeplab.review import project_warnings
from seeplab.sampling import records
from seeplab.site import files
from seeplab.units import DAY

LATE = "of,stage,date,level\nB1,Filling,2024-03-11,93\nB1,Filling,2024-03-21 12:00,94\nB1,Built,2023-05-06,95\n"


@pytest.fixture
def dated(stored):
    def load(content, **transient):
        (stored / "readings.csv").write_text(content)
        data = files.read_data(stored)
        data["stages"][1]["transient"] |= transient
        return files.validate(data, stored)

    return load


def days(project):
    return [each.probe.time / DAY for each in records.observations(project) if each.probe.stage == "Filling"]


@pytest.mark.parametrize("start", ["2024-03-01", date(2024, 3, 1), datetime(2024, 3, 1)])
def test_readings_that_begin_late_count_from_the_start(dated, start):
    project = dated(LATE, start=start)
    assert days(project) == [10, 20.5]
    assert sorted(probe.time / DAY for probe in records.recorded(project).values() if probe.time) == [10, 20.5]
    assert (project.readings[2].date, project.readings[2].time) == (datetime(2023, 5, 6), None)


def test_a_project_with_dates_can_be_cached_and_reviewed(dated):
    early, late, again = (dated(LATE, start=start) for start in ("2024-03-01", "2024-03-02", date(2024, 3, 1)))
    assert key(early) == key(again) != key(late)
    assert project_warnings(early) == project_warnings(dated(LATE))


def test_a_project_without_a_start_opens_and_is_asked_for_it_where_times_are_needed(dated, stored, refused):
    project = dated(LATE)
    assert files.load(stored) == project and len(project.readings) == 3
    question = refused(lambda: days(project), "stage 'Filling'", "'start'", "2024-03-11")
    assert question.field == "stages.1.transient.start"


def test_the_times_follow_a_start_that_is_set_in_an_edit(dated, stored):
    base = dated(LATE)
    for start, expected in (("2024-03-01", [10, 20.5]), ("2024-03-10 12:00", [0.5, 11])):
        data = files.as_data(base)
        data["stages"][1]["transient"]["start"] = start
        base = files.save(files.validate(data, stored), stored, base)
        assert days(files.load(stored)) == expected and files.read_data(stored)["readings"] == "readings.csv"


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ("2024-03-12", "start the stage earlier"),
        ("2024-01-01", "lengthen its duration"),
        ("2024-03-01 00:00Z", "only one of them has a time zone"),
        ("01/03/2024", "not a date like 2024-03-15"),
        (45352, "not a date like 2024-03-15"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(dated, refused, start, words):
    refused(lambda: dated(LATE, start=start), words)


@pytest.mark.parametrize(
    "times",
    [
        ("2024-03-31T01:00+01:00", "2024-03-31T08:00+02:00"),
        ("31 Mar 2024 08:00 UTC+8", "31 Mar 2024 06:00 UTC"),
        ("30/03/2024 19:00 -0500", "31/03/2024 06:00Z"),
    ],
)
def test_zone_offsets_count(dated, times):
    content = "of,stage,date,level\nB1,Filling,{},93\nB1,Filling,{},94\n".format(*times)
    assert days(dated(content, start="2024-03-30 00:00Z")) == [1, 1.25]


def test_zones_by_name_are_asked_about_if_they_differ(dated, refused):
    content = "of,stage,date,level\nB1,Filling,2024-03-31 00:00 CET,93\nB1,Filling,2024-03-31 06:00 {},94\n"
    assert days(dated(content.format("CET"), start="2024-03-30")) == [1, 1.25]
    refused(lambda: dated(content.format("CEST")), "row 3", "CET and CEST")


def test_a_last_time_that_was_rounded_up_is_the_end_of_the_stage(dated, refused):
    content = "of,stage,time (d),level\nB1,Filling,{},93\n"
    assert dated(content.format("0.6667"), duration="16 h").readings[0].time == 16 * 3600
    refused(lambda: dated(content.format("0.6668"), duration="16 h"), "after the end")
