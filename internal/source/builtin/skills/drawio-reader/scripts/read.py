"""Prints the shapes and connections on each page of a draw.io diagram, also from a PNG or SVG that holds one."""

import base64
import re
import struct
import zlib
from collections import defaultdict
from html.parser import HTMLParser
from urllib.parse import unquote, unquote_plus

from reading import Unreadable, chosen_numbers, command_line, decode, main, one_line, table
from safexml import parse_xml

MOST_BYTES = 1 << 28  # of one page, unpacked
ONLY_A_PICTURE = Unreadable("it is a picture with no diagram inside", 'ask for the .drawio file, or an export with "Include a copy of my diagram"')
BREAKS = ("br", "div", "p", "li", "tr", "td", "hr", "h1", "h2", "h3")
NEAR = 10  # pixels within which a loose end seems to touch a shape


def inflate(data, window):
    unpacker = zlib.decompressobj(window)
    unpacked = unpacker.decompress(data, MOST_BYTES)
    if not unpacker.eof:
        raise zlib.error("it is cut short, or unpacks to more than 256 MiB")
    return unpacked.decode()


def text_in_png(data):
    at = 8
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        key, _, value = data[at + 8:at + 8 + size].partition(b"\0")
        if kind in (b"tEXt", b"zTXt") and key in (b"mxfile", b"mxGraphModel"):
            if kind == b"tEXt":
                return value.decode()
            return unquote_plus(inflate(value[1:], 15 if value[1:2] == b"x" else -15))  # old versions wrote no header
        if kind == b"IEND":
            raise ONLY_A_PICTURE
        at += size + 12
    raise Unreadable("it is a PNG that is cut short")


def parse_text(text):
    """Parses XML that may be URL-encoded, once or twice."""
    for _ in range(2):
        text = unquote(text) if text.lstrip().startswith("%") else text
    return parse_xml(text.strip())


def pages_of(path):
    """Returns each page's name and its diagram element or model."""
    data = path.read_bytes()
    root = parse_text(text_in_png(data) if data.startswith(b"\x89PNG") else decode(data))
    if root.tag == "svg":
        content = root.get("content")
        if not content:
            raise ONLY_A_PICTURE
        root = parse_text(content if content[0] in "<%" else base64.b64decode(content).decode())
    if root.tag == "mxGraphModel":
        return [("", root)]
    if root.tag != "mxfile" or root.find("diagram") is None:
        raise Unreadable(f"it is no draw.io diagram: its XML holds <{root.tag}> and no page")
    return [(page.get("name", ""), page) for page in root.iterfind("diagram")]


def model_of(page):
    if len(page) or not (page.text or "").strip():
        return page
    return parse_text(inflate(base64.b64decode(page.text), -15))


class Label(HTMLParser):
    """The text of an HTML label, with " / " between its lines."""

    def __init__(self, markup):
        super().__init__()
        self.pieces = []
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag, _=None):
        self.pieces.append("\n" if tag in BREAKS else "")

    handle_endtag = handle_starttag

    def handle_data(self, data):
        self.pieces.append("" if self.cdata_elem else data)  # which is a style or a script


class Cell:
    def __init__(self, element):
        cell = element if element.tag == "mxCell" else element.find("mxCell")  # one with properties is wrapped
        self.get = cell.get
        self.id = element.get("id")
        self.style = dict(item.partition("=")[::2] for item in cell.get("style", "").split(";") if item)
        self.geometry = cell.find("mxGeometry")
        self.is_edge, self.is_shape = cell.get("edge") == "1", cell.get("vertex") == "1"
        self.properties = {} if element is cell else {k: v for k, v in element.items() if v and k not in ("id", "label", "placeholders")}
        label = element.get("label", cell.get("value", ""))
        if element.get("placeholders") == "1":
            label = re.sub(r"%(\w+)%", lambda found: self.properties.pop(found[1], None) or element.get(found[1], found[0]), label)
        if self.style.get("html") == "1" or self.style.get("whiteSpace") == "wrap":
            label = "".join(Label(label).pieces)
        self.label = " / ".join(filter(None, map(one_line, label.splitlines())))

    def number(self, key):
        return float(self.geometry.get(key, 0)) if self.geometry is not None else 0

    def kind(self):
        """Returns the name of its shape, or "" for a plain box."""
        named = [self.style.get(key, "") for key in ("resIcon", "prIcon", "grIcon", "shape")]
        bare = [key for key, value in self.style.items() if not value and key in ("ellipse", "rhombus", "swimlane", "text", "group", "triangle", "image")]
        kind = next(filter(None, named + bare), "").replace("mxgraph.", "").partition("(")[0]
        picture = re.search(r"/([\w-]+)\.(svg|png)$", self.style.get("image", ""))
        return picture[1] if picture else kind

    def remarks(self):
        return ["hidden"] * (self.get("visible") == "0") + [f"{key}: {one_line(value)}" for key, value in self.properties.items()]


class Page:
    def __init__(self, model):
        cells = [Cell(e) for e in model.iterfind(".//root/*") if e.tag == "mxCell" or e.find("mxCell") is not None]
        self.cells = {cell.id: cell for cell in cells}
        self.children = defaultdict(list)
        for cell in self.cells.values():
            self.children[cell.get("parent") if cell.get("parent") in self.cells else None].append(cell)
        self.boxes, self.numbers = {}, {}  # of the shapes, by id: where they lie; and a short name, in order
        self.layers = [layer for root in self.children[None] for layer in self.children[root.id] if not layer.is_shape and not layer.is_edge]
        for root in self.children[None]:
            self.measure(root, 0, 0)

    def measure(self, cell, x, y):
        if cell.is_shape:
            x, y = x + cell.number("x"), y + cell.number("y")
            self.boxes[cell.id] = x, y, x + cell.number("width"), y + cell.number("height")
            self.numbers[cell.id] = len(self.numbers) + 1
        for child in self.children[cell.id] if not cell.is_edge else []:
            self.measure(child, x, y)

    def name(self, cell):
        return f"[{self.numbers[cell.id]}] {cell.label}".rstrip() if cell.id in self.numbers else f"the connection {cell.label}".rstrip()

    def smallest_around(self, box, among, margin=0):
        def size(edges):
            return (edges[2] - edges[0]) * (edges[3] - edges[1])

        around = [(size(b), i) for i, b in ((i, self.boxes.get(c.id)) for i, c in enumerate(among)) if b and size(b) > size(box)
                  and b[0] - margin <= box[0] and b[1] - margin <= box[1] and b[2] + margin >= box[2] and b[3] + margin >= box[3]]
        return among[min(around)[1]] if around else None

    def shapes(self, parent=None, indent=""):
        """Yields the shapes as a nested list, each under the container, group or layer that holds it."""
        siblings = self.children[parent]
        for cell in siblings:
            if cell.is_shape:
                frame = self.smallest_around(self.boxes[cell.id], siblings)
                remarks = [cell.kind(), frame and "drawn within " + self.name(frame), *cell.remarks()]
                yield f"{indent}- {self.name(cell)}" + bracketed(remarks)
                yield from self.rows(cell, indent + "  ") if cell.kind() == "table" else self.shapes(cell.id, indent + "  ")
            elif cell in self.layers and (len(self.layers) > 1 or cell.get("visible") == "0"):
                yield f"{indent}- Layer: {cell.label or 'Background'}" + bracketed(cell.remarks())
                yield from self.shapes(cell.id, indent + "  ")
            elif not cell.is_edge:
                yield from self.shapes(cell.id, indent)

    def rows(self, cell, indent):
        rows = sorted((row for row in self.children[cell.id] if row.is_shape), key=lambda row: row.number("y"))
        grid = [[self.all_text(c) for c in sorted(self.children[row.id], key=lambda c: c.number("x"))] or [row.label] for row in rows]
        return [indent + line for line in table(grid).splitlines()]

    def all_text(self, cell):
        return " ".join(filter(None, [cell.label, *map(self.all_text, self.children[cell.id])]))

    def end(self, edge, which):
        cell = self.cells.get(edge.get(which))
        if cell:
            parents = [cell, self.cells.get(cell.get("parent"))]
            parents.append(parents[1] and self.cells.get(parents[1].get("parent")))
            owner = next((p for p in parents[1:] if p and p.kind() == "table"), None)
            return f"{self.name(owner)}: {self.all_text(cell)}" if owner else self.name(cell)
        point = edge.geometry.find(f"mxPoint[@as='{which}Point']") if edge.geometry is not None else None
        if point is None:
            return "(loose end)"
        left, top, _, _ = self.boxes.get(edge.get("parent"), (0,) * 4)
        x, y = left + float(point.get("x", 0)), top + float(point.get("y", 0))
        touched = self.smallest_around((x, y, x, y), list(self.cells.values()), NEAR)
        return f"(loose end, at {self.name(touched)})" if touched else "(loose end)"

    def connections(self):
        for edge in (cell for cell in self.cells.values() if cell.is_edge):
            heads = edge.style.get("startArrow", "none"), edge.style.get("endArrow", "classic")
            back, forth = (head not in ("none", "") and not head.startswith(("ER", "diamond", "oval")) for head in heads)
            special = [f"{side}: {head}" + " hollow" * (edge.style.get(side + "Fill") == "0") for side, head in zip(("start", "end"), heads)
                       if head not in ("none", "", "classic", "classicThin", "open", "openThin") and (edge.style.get(side + "Fill") == "0" or not head.startswith("block"))]
            line = "<" * back + (".." if edge.style.get("dashed") == "1" else "--") + ">" * forth
            labels = [edge.label] + [child.label for child in sorted(self.children[edge.id], key=lambda c: c.number("x"))]
            label, parent = " / ".join(filter(None, labels)), self.cells.get(edge.get("parent"))
            hidden = ["hidden"] * bool(parent and parent.get("visible") == "0")
            yield f"- {self.end(edge, 'source')} {line} {self.end(edge, 'target')}" + f": {label}" * bool(label) + bracketed(special + hidden + edge.remarks())


def bracketed(remarks):
    return f" ({'; '.join(filter(None, remarks))})" if any(remarks) else ""


def read(options, out):
    pages = pages_of(options.file)
    for number in chosen_numbers(options.pages, len(pages), "page"):
        name, element = pages[number - 1]
        out.add(f"## Page {number}" + f": {one_line(name)}" * bool(name))
        try:
            page = Page(model_of(element))
        except (zlib.error, ValueError) as error:
            out.add("[Not read]")
            out.fault(f"it is damaged: page {number} cannot be unpacked ({error})")
            continue
        out.section("### Shapes", list(page.shapes()) or ["[None]"])
        out.section("### Connections", page.connections())


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--pages", help="only these, as in 1,4-6")
    main(parser, read)
