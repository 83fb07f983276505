"""Small tables, saved in the ways that the tests need."""

import io
import zipfile

from openpyxl import Workbook

from knowledge.appendicitis import shipped_base
from knowledge.tables import parse_mapping, read_table

CATALOGUE = shipped_base().catalogue


def read(content, mapping=None):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return read_table(stream, CATALOGUE, parse_mapping(mapping) if isinstance(mapping, str) else mapping)


def patients(table):
    return [
        {name: reading.value for name, reading in table.cases.readings(CATALOGUE, row).items()}
        for row in range(len(table.cases))
    ]


def outcomes(table):
    return [
        "|".join(name for name, allowed in zip(CATALOGUE.outcome_names, row, strict=True) if allowed)
        for row in table.cases.outcomes
    ]


def workbook(edit=None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def rewritten(content, part, change):
    """The workbook with one part's XML changed, as other programs would have written it."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return result.getvalue()
