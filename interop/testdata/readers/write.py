"""Has XlsxWriter, openpyxl, python-pptx, Pillow and msoffcrypto write files, beside those that are already here."""

import datetime

import openpyxl
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

book = openpyxl.Workbook()
book.active.append([2, 3, "=A1*B1"])
book.active["XFD1048576"].number_format = "0.00"
book.save("uncalculated.xlsx")

with xlsxwriter.Workbook("1904.xlsx", {"date_1904": True}) as book:
    sheet = book.add_worksheet("Sales")
    sheet.write_datetime("A1", datetime.date(2024, 2, 29), book.add_format({"num_format": "mm/dd/yy"}))
    sheet.write_row("B1", [40, "=B1*2"])
    sheet.write_array_formula("D1:D1", "{=SUM(B1*B1)}")
    sheet.write_formula("E1", "=B1+2", None, 42)
    sheet.insert_textbox("A5", "Figures are provisional")

scan = Image.open("scan.png")
scan.rotate(90, expand=True).save("sideways.png")
scan.rotate(180).save("upside-down.png")
scan.rotate(2, Image.BICUBIC, fillcolor="white").save("crooked.jpg", quality=80)
scan.reduce(4).save("blurred.png")
blank = Image.new(scan.mode, (600, 400), "white")
blank.save("blank.png")
blank.save("two.tiff", save_all=True, append_images=[scan], compression="tiff_lzw")
scan.save("scan.pdf", resolution=200)

deck = Presentation()
first, second, third = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(3))
first.shapes.title.text, second.shapes.title.text = "Sales", "Flow"
data = CategoryChartData()
data.categories = ["North", "South"]
data.add_series("2024", (19.5, 7))
first.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, Cm(1), Cm(10), Cm(12), Cm(8), data)
grid = first.shapes.add_table(2, 2, Cm(1), Cm(5), Cm(12), Cm(3)).table
grid.cell(0, 0).merge(grid.cell(0, 1))
grid.cell(0, 0).text, grid.cell(1, 0).text, grid.cell(1, 1).text = "Targets", "North", "20"
first.notes_slide.notes_text_frame.text = "South is late."
group = second.shapes.add_group_shape()
boxes = [group.shapes.add_textbox(Cm(2), Cm(top), Cm(4), Cm(2)) for top in (10, 5)]
boxes[0].text, boxes[1].text = "Ship", "Order"
line = second.shapes.add_connector(1, 0, 0, 0, 0)
line.begin_connect(boxes[1], 2)
line.end_connect(boxes[0], 0)
third.shapes.add_picture("blank.png", Cm(1), Cm(5))
third.element.set("show", "0")
order = deck.slides._sldIdLst
order.insert(0, order[1])  # the files in the archive keep their numbers
deck.save("deck.pptx")

for name in "contract.docx", "budget.xlsx", "deck.pptx":
    with open(name, "rb") as plain, open("locked-" + name, "wb") as locked:
        OOXMLFile(plain).encrypt("sesame", locked)
