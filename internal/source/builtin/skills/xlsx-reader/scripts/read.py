"""Prints an Excel workbook's sheets as Markdown tables, with formulas, merged cells and comments."""

import datetime
import re
from collections import defaultdict

from office import Package, paragraphs
from reading import Unreadable, command_line, library, main, one_line, table

LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]]*\]|[_*].')  # the parts of a number format that are no code
UNIT = re.compile(r'"[^"]*[^\s"()-][^"]*"|\[\$[^]-]|(?<!\[)\$|[£¥€₹]|[0#],+(?![0#,])')  # text, a currency, or a scale
NO_RESULTS = (None, 0, datetime.time(), datetime.timedelta())  # a saved 0, as each kind of format gives it


def letter(column):
    return library("openpyxl.utils", "openpyxl").get_column_letter(column)


def value_text(cell):
    """Returns a value in full, whatever the cell rounds it to, and a date in ISO 8601."""
    value, codes = cell.value, LITERALS.sub("", cell.number_format or "")
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.timedelta):
        seconds = round(abs(value.total_seconds()))
        return f"{'-' * (value.days < 0)}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if isinstance(value, datetime.datetime):
        is_day = value.time() == datetime.time() and "h" not in codes.lower()
        return value.date().isoformat() if is_day else value.isoformat(" ")
    if not isinstance(value, (int, float)):
        return str(value)
    if "%" in codes:
        return f"{value * 100:.15g}%"
    if isinstance(value, int):
        return str(value).zfill(len(codes) if re.fullmatch("0+", codes) else 0)  # as for a postcode
    return f"{value:.15g}"


def formulas_of(sheet):
    """Returns the formulas of a streamed sheet by (row, column)."""
    found = {}
    sheet.reset_dimensions()  # some programs state the size wrongly
    for row in sheet.iter_rows():
        for cell in row:
            if cell.data_type == "f":
                is_plain = isinstance(cell.value, str)
                found[cell.row, cell.column] = cell.value if is_plain else f"{{{getattr(cell.value, 'text', '=TABLE()')}}}"
    return found


class Sheet:
    def __init__(self, sheet, formulas, area):
        self.sheet, self.formulas, self.area = sheet, formulas, area
        # iter_rows would make a cell for each empty place, and one stray format can mean millions of those.
        self.cells = {place: cell for place, cell in sorted(sheet._cells.items()) if self.is_wanted(*place)}

    def is_wanted(self, row, column):
        left, top, right, bottom = self.area
        return (left or 1) <= column <= (right or column) and (top or 1) <= row <= (bottom or row)

    def texts(self, calculated):
        """Returns the text of each place that has any."""
        texts = {}
        for place, cell in self.cells.items():
            text = value_text(cell)
            if place in self.formulas:
                is_saved = cell.value is not None or cell.data_type == "str"  # a result may be ""
                has_result = is_saved and (calculated or cell.value not in NO_RESULTS)
                text = f"{text if has_result else '[not calculated]'} ({self.formulas[place]})"
            if text and cell.font.strike:
                text = f"~~{text}~~"
            if text:
                texts[place] = text
        return texts

    def grid(self, texts):
        """Returns the rows and columns that hold something as a table, under their numbers and letters."""
        rows, columns = sorted({row for row, _ in texts}), sorted({column for _, column in texts})
        texts = dict(texts)
        for merged in self.sheet.merged_cells.ranges:
            for row, column in merged.cells:
                if (row, column) != (merged.min_row, merged.min_col):
                    texts[row, column] = f"(merged: {letter(merged.min_col)}{merged.min_row})"
        spans = [(d.min, d.max) for d in self.sheet.column_dimensions.values() if d.hidden and d.min]
        hidden_columns = {column for column in columns for first, last in spans if first <= column <= last}
        hidden_rows = {row for row, dimension in self.sheet.row_dimensions.items() if dimension.hidden}
        head = [""] + [letter(column) + " (hidden)" * (column in hidden_columns) for column in columns]
        return table([head] + [[str(row) + " (hidden)" * (row in hidden_rows)] + [texts.get((row, c), "") for c in columns] for row in rows])

    def notes(self):
        merged = sorted(self.sheet.merged_cells.ranges, key=lambda r: (r.min_row, r.min_col))
        if merged:
            yield "Merged: " + ", ".join(r.coord for r in merged)
        for name, area in self.sheet.tables.items():
            yield f"Table {name}: {area}"
        formats = defaultdict(list)
        for cell in self.cells.values():
            if isinstance(cell.value, (int, float)) and UNIT.search(cell.number_format or ""):
                formats[cell.column, cell.number_format].append(cell.coordinate)
            if cell.comment:
                author = "" if cell.comment.author in (None, "", "None") else f" by {cell.comment.author}"  # openpyxl says "None"
                yield f"Comment on {cell.coordinate}{author}: {cell.comment.text}"
            if cell.hyperlink:
                yield f"Link in {cell.coordinate}: {cell.hyperlink.target or cell.hyperlink.location}"
        for (_, code), places in formats.items():
            where = ", ".join(places) if len(places) < 9 else f"{len(places)} cells from {places[0]} to {places[-1]}"
            yield f"Number format of {where}: {code}"


def drawings(package, part):
    """Yields the charts, text boxes and pictures that float above a sheet."""
    for drawing in package.related(part, "drawing"):
        yield from package.graphics(drawing)
        root = package.xml(drawing)
        yield from ("Text box: " + " ".join(lines) for lines in map(paragraphs, root.iter("sp")) if lines)
        yield from (f"[Picture not read: {p.get('descr') or p.get('name')}]" for p in root.iterfind(".//pic//cNvPr"))


def area_of(text):
    try:
        return library("openpyxl.utils", "openpyxl").range_boundaries(text.upper()) if text else (None,) * 4
    except ValueError as error:
        raise Unreadable(f"it has no range {text}", "write it as A1:F50, B:D or 1:20, and choose the sheet with --sheet") from error


def read(options, out):
    package = Package(options.file, "xlsx")
    openpyxl, area = library("openpyxl", "openpyxl"), area_of(options.range)
    book, relations = package.xml(package.main), package.relations(package.main)
    entries = {entry.get("name"): entry for entry in book.iter("sheet")}
    names = [name for name in entries if not options.sheet or name.casefold() == options.sheet.casefold()]
    if not names:
        raise Unreadable(f"it has no sheet {options.sheet}", "choose one of: " + ", ".join(entries))
    with open(options.file, "rb") as file:  # given a path, openpyxl would go by its ending
        streamed = openpyxl.load_workbook(file, read_only=True, keep_links=False)
        formulas = {sheet.title: formulas_of(sheet) for sheet in streamed.worksheets}
        sheets = {sheet.title: sheet for sheet in openpyxl.load_workbook(file, data_only=True, keep_links=False).worksheets}
    # A library that cannot calculate saves 0 for each result, and asks Excel to calculate on opening.
    calculated = not any(c.get("fullCalcOnLoad") in ("1", "true") for c in book.iter("calcPr"))

    out.add(f"# {options.file.name}")
    for name in names:
        out.add(f"## Sheet: {one_line(name)}" + " (hidden)" * (entries[name].get("state", "visible") != "visible"))
        if name in sheets:
            sheet = Sheet(sheets[name], formulas[name], area)
            texts = sheet.texts(calculated)
            if not texts:
                out.add("[No values]")
            elif options.outline:
                rows, columns = zip(*texts)
                out.add(f"{len(set(rows))} rows within {letter(min(columns))}{min(rows)}:{letter(max(columns))}{max(rows)}. The first:")
                last = sorted(set(rows))[:5][-1]
                out.add(sheet.grid({place: text for place, text in texts.items() if place[0] <= last}))
            else:
                out.add(sheet.grid(texts))
                out.add(*("- " + one_line(note) for note in sheet.notes()))
        if entries[name].get("id") not in relations:
            out.fault(f"it is damaged: the sheet {name} is missing")
        elif not options.outline:
            for text in drawings(package, relations[entries[name].get("id")][1]):
                out.add(text)
    defined = [name for name in book.iter("definedName") if not name.get("name").startswith("_xl")]
    out.section("## Names", [f"- {name.get('name')}: {one_line(name.text)}" for name in defined])


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--outline", action="store_true", help="only each sheet's size and first rows")
    parser.add_argument("--sheet", help="only the sheet of this name")
    parser.add_argument("--range", help="only these cells, as in A1:F50, B:D or 1:20")
    main(parser, read)
