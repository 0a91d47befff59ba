"""Text from an image, by tesseract."""

import math
import unicodedata
from collections import namedtuple
from statistics import median

from layout import Box, text_of
from reading import Unreadable, output_of

SURE = 70  # tesseract's confidence, of 100, below which a word is marked
NOISE = 40  # and below which one that the best reading lacks is taken for a speck
LEAD = 10  # by how much a word must beat another reading of its place, or be marked
# tesseract's ways to divide a page: blocks, scattered text, and one block. Each silently drops cells of some tables.
# The first two also turn the page upright.
MODES = (1, 12, 6)
NOTICE = "Read by OCR; [?] follows a doubtful word."

Word = namedtuple("Word", "text x y width height confidence")  # x and y are those of its centre


def add_language_option(parser):
    parser.add_argument("--lang", default="eng", help="tesseract's languages for OCR, as in deu+eng (default: eng)")


def check_languages(languages):
    installed = output_of("tesseract", "--list-langs").decode("utf-8", "replace").splitlines()[1:]
    for language in languages.split("+"):
        if language not in installed:
            raise Unreadable(f"tesseract has no data for the language {language}",
                             "install that, or give --lang one of: " + ", ".join(installed))


def recognise(image, languages):
    """Returns the text of each page of an image, which is given as bytes."""
    readings = [lines_by_page(image, languages, mode) for mode in MODES]
    return [page_text(combined([reading.get(page, []) for reading in readings])) for page in readings[-1]]


def combined(readings):
    """Returns the best reading of a page, with the words that the others read better, or find where it has none."""
    lines, *others = sorted(readings, key=worth, reverse=True)
    # A reading of a page that it did not turn upright is sure of some words all the same: "and" becomes "pue".
    rivals = [word for other in others if worth(other) > worth(lines) / 2 for line in other for word in line]
    lines = [[surest(word, rivals) for word in line] for line in lines]
    for other in others:
        taken = [word for line in lines for word in line]
        added = ([w for w in line if w.confidence > NOISE and not any(overlap(w, t) for t in taken)] for line in other)
        lines = lines + [line for line in added if line]

    def is_speck(word, line):
        """Reports whether a word is a rule or a border, or a doubtful mark that only one reading has."""
        if not word.text.strip("_") or word.text == "|" and word in (line[0], line[-1]):
            return True
        if word.confidence >= SURE or any(map(str.isalnum, word.text)):
            return False
        return sum(w.text == word.text and overlap(w, word) for reading in readings for words in reading for w in words) < 2

    return [line for line in ([word for word in line if not is_speck(word, line)] for line in lines) if line]


def surest(word, rivals):
    """Returns the most confident reading of a word's place, as a doubtful one if another text comes close to it."""
    readings = [word] + [rival for rival in rivals if same_place(word, rival)]
    best = max(readings, key=lambda reading: reading.confidence)
    is_disputed = any(reading.text != best.text and best.confidence - reading.confidence < LEAD for reading in readings)
    return word._replace(text=best.text, confidence=min(best.confidence, SURE - 1) if is_disputed else best.confidence)


def same_place(a, b):
    """Reports whether two words cover the same letters: their edges lie within a third of a letter's height."""
    slack = min(a.width, a.height) / 3
    return abs(a.x - b.x) + abs(a.width - b.width) / 2 <= slack and abs(a.y - b.y) + abs(a.height - b.height) / 2 <= slack


def overlap(a, b):
    return abs(a.x - b.x) < (a.width + b.width) / 2 and abs(a.y - b.y) < (a.height + b.height) / 2


def lines_by_page(image, languages, mode):
    table = output_of("tesseract", "stdin", "stdout", "-l", languages, "--psm", mode, "-c", "min_characters_to_try=10",
                      "-c", "tessedit_create_tsv=1", data=image, env={"OMP_THREAD_LIMIT": "1"})
    pages = {}
    for row in table.decode("utf-8", "replace").splitlines()[1:]:
        _, page, block, paragraph, line, _, *box, confidence, text = row.split("\t")
        lines = pages.setdefault(page, {})
        if text.strip():
            left, top, width, height = map(int, box)
            word = Word(text.strip(), left + width / 2, top + height / 2, width, height, float(confidence))
            lines.setdefault((block, paragraph, line), []).append(word)
    if not pages:
        raise Unreadable("it is damaged: tesseract finds no picture in it")
    return {page: list(lines.values()) for page, lines in pages.items()}


def worth(lines):
    return sum(len(word.text) * (word.confidence - 50) for line in lines for word in line)


def is_right_to_left(line):
    kinds = [unicodedata.bidirectional(letter) for word in line for letter in word.text]
    return kinds.count("R") + kinds.count("AL") > kinds.count("L")


def page_text(lines):
    """Returns lines of words as text, with the page turned so that they run level."""
    def shown(word):
        return word.text + ("[?]" if word.confidence < SURE else "")

    if not lines or any(map(is_right_to_left, lines)):  # tesseract's own order is then the right one
        return "\n".join(" ".join(map(shown, line)) for line in lines)
    steps = [complex(line[-1].x - line[0].x, line[-1].y - line[0].y) for line in lines]
    overall = sum(steps) or 1
    slopes = [math.atan2((step / overall).imag, (step / overall).real) for step in steps if abs(step) > max(map(abs, steps)) / 2]
    angle = math.atan2(overall.imag, overall.real) + (median(slopes) if slopes else 0)
    level = complex(math.cos(angle), -math.sin(angle))
    if abs(level.imag) > abs(level.real):
        lines = [[word._replace(width=word.height, height=word.width) for word in line] for line in lines]
    # A word's box is only as high as its letters. Sizes are given in tenths of the usual line, much as points are.
    unit = median(max(word.height for word in line) for line in lines) * 1.2 / 10
    boxes = []
    for line in lines:
        centres = [complex(word.x, word.y) * level / unit for word in line]
        middle = median(centre.imag for centre in centres)
        height = max(10, median(word.height for word in line) * 1.2 / unit)
        for word, centre in zip(line, centres):
            half = word.width / unit / 2
            boxes.append(Box(shown(word), centre.real - half, centre.real + half, middle, height))
    return text_of(boxes)
