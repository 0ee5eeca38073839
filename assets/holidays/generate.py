#!/usr/bin/env python3
"""Writes the holiday presets from Python's `holidays` package (MIT; see LICENSE and CONTRIBUTORS).

    pip install holidays==0.111 && python3 assets/holidays/generate.py

index.tsv has a line for each country:
    code, English name, start and end of its part of days.gz, regions as CODE:LAST_YEAR
The region `*` is the country as a whole.

days.gz is one gzip member for each country, so that one can be read alone. Its lines are:
    English name, German name or nothing, regions, days
The first day counts from 1970-01-01, and each further one from the day before it.
"""
import gzip
import re
import warnings
from collections import defaultdict
from datetime import date
from pathlib import Path

import holidays
from holidays.registry import COUNTRIES

FIRST_YEAR = 2000
# The package's tables of the Islamic calendar end soon after.
LAST_YEAR = 2075
# A holiday that disappears before this year was abolished, or is decreed anew each year. One that
# disappears later has run off the end of a table.
FIRST_UNDECIDED_YEAR = 2029
# Assumption Day is a public holiday in Munich and most of Bavaria, but filed under "catholic".
CATEGORIES = {("DE", "BY"): ("public", "catholic")}
WHOLE_COUNTRY = "*"


def calendar(country, region, language):
    """The names of the holidays on each date."""
    found = holidays.country_holidays(
        country,
        subdiv=None if region == WHOLE_COUNTRY else region,
        years=range(FIRST_YEAR, LAST_YEAR + 1),
        language=language,
        categories=CATEGORIES.get((country, region)),
    )
    return {day: found.get_list(day) for day in found}


def last_year(days, end_year):
    """The last year before a holiday that came every year disappears for good."""
    years = defaultdict(set)
    for day, names in days.items():
        for name in names:
            years[re.sub(r" \(.*estimated.*\)", "", name)].add(day.year)
    ends = [
        max(seen)
        for seen in years.values()
        if max(seen) >= FIRST_UNDECIDED_YEAR and seen >= set(range(max(seen) - 5, max(seen)))
    ]
    return min([LAST_YEAR, end_year, *ends])


def country_data(country):
    """The regions with their last years, and the lines for days.gz."""
    info = holidays.country_holidays(country)
    english = "en_US" if "en_US" in info.supported_languages else info.default_language
    regions, german, observers = [], {}, defaultdict(list)
    for region in [WHOLE_COUNTRY, *info.subdivisions]:
        days = calendar(country, region, english)
        regions.append(f"{region}:{last_year(days, info.end_year)}")
        for day, names in days.items():
            for name in names:
                observers[name, day].append(region)
        if "de" in info.supported_languages:
            for day, names in calendar(country, region, "de").items():
                if len(names) == len(days[day]) == 1:
                    german.setdefault(days[day][0], names[0])
    groups = defaultdict(list)
    for (name, day), where in sorted(observers.items()):
        groups[name, ",".join(where)].append((day - date(1970, 1, 1)).days)
    lines = []
    for (name, where), days in groups.items():
        steps = " ".join(str(day - before) for before, day in zip([0, *days], days))
        lines.append(f"{name}\t{german.get(name, '')}\t{where}\t{steps}\n")
    return regions, "".join(lines)


def main():
    warnings.simplefilter("ignore")
    index, packed = [], b""
    for name, country, *_ in sorted(COUNTRIES.values(), key=lambda entry: entry[1]):
        regions, lines = country_data(country)
        if lines:
            start = len(packed)
            packed += gzip.compress(lines.encode(), mtime=0)
            index.append(f"{country}\t{name}\t{start}\t{len(packed)}\t{','.join(regions)}\n")
    folder = Path(__file__).parent
    (folder / "index.tsv").write_text("".join(index), encoding="utf-8")
    (folder / "days.gz").write_bytes(packed)
    print(f"{len(index)} countries from holidays {holidays.__version__}, {len(packed)} bytes")


main()
