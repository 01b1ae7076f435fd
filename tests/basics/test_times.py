from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from fairmark.basics.times import read_deadline, read_stamp

PARIS = ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    "text, utc",
    [
        ("15/01/2027 23:59 GMT-5", "2027-01-16 04:59"),
        ("15/01/2027 23:59 UTC+5:30", "2027-01-15 18:29"),
        ("2027-01-15 23:59 -0500", "2027-01-16 04:59"),
        ("2027-01-15 23:59 (UTC−05:00)", "2027-01-16 04:59"),
        ("Fri Jan 15 23:59:00 EST 2027", "2027-01-16 04:59"),
        ("2027-01-15 23:59 AoE", "2027-01-16 11:59"),
        ("2027-01-15 5pm", "2027-01-15 16:00"),
        ("5 p.m. on 15th January 2027", "2027-01-15 16:00"),
        ("15 OCT 2027 at 5.30PM America/New_York", "2027-10-15 21:30"),
        ("15 January 2027, noon", "2027-01-15 11:00"),
        ("2027-01-02", "2027-01-02 22:59:59"),
        ("2027-01-15 GMT-05:00", "2027-01-16 04:59:59"),
        ("vendredi 15 janvier 2027 à 23h59", "2027-01-15 22:59"),
        ("sexta-feira, 15 jan. 2027, 23:30", "2027-01-15 22:30"),
        ("poniedziałek, 15 listopada 2027, 23:30", "2027-11-15 22:30"),
        ("2027年01月15日 星期五 下午 11:30", "2027-01-15 22:30"),
        ("2027-10-31 02:30 CEST", "2027-10-31 00:30"),
        ("2027-10-31 02:30 CET", "2027-10-31 01:30"),
    ],
)
def test_a_deadline_is_read_in_the_zone_that_it_names(text, utc):
    assert read_deadline(text, PARIS) == datetime.fromisoformat(utc)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("2027-01-15 23:59 Eastern", "left over"),
        ("15/01/2027 23:59 or so", "left over"),
        ("2027-01-15 23:59 5", "left over"),
        ("2027-01-15 17", "left over"),
        ("2027-01-15 10:00-12:00 GMT", "left over"),
        ("15 January 2027 midnight", "left over"),
        ("15 January 23:59", "a year"),
        ("January 2027", "a day"),
        ("5pm", "a day"),
        ("03 04 2027", "day or the month first"),
        ("2027-01-15 25:00", "impossible"),
        ("2027-01-15 23:59 CST", "is in CST"),
        ("2027-01-15 23:59 GMT-50", "not a time zone"),
        ("2027-01-15 23:59 Mars/Olympus", "not a time zone"),
    ],
)
def test_nothing_is_guessed_or_passed_over(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_deadline(text, PARIS)


@pytest.mark.parametrize(
    "text", ["10:00:00.000000 UTC\n", "10:00:00", "05:00:00.000000 -0500", "11:00:00 CET", "15:30:00 +0530"]
)
def test_a_timestamp_is_in_utc_unless_it_names_a_zone(text):
    assert read_stamp(f"2027-01-15 {text}", PARIS) == datetime(2027, 1, 15, 10)
