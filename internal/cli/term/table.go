package term

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	gap = "  "
	// widestPad keeps one very long cell from pushing a column off the screen for every row.
	widestPad = 48
)

// Table prints rows in aligned columns. On a terminal each line is cut to its width, so put the
// column that can best spare its end last.
func (w *Writer) Table(rows [][]Span) {
	const pieceSize = 32 << 10
	widths, limit := columnWidths(rows), w.Width()
	piece := make([]byte, 0, min(2*pieceSize, 128*len(rows)))
	for i, row := range rows {
		if piece = w.appendLine(piece, row, widths, limit); len(piece) >= pieceSize || i == len(rows)-1 {
			w.putBytes(piece)
			piece = piece[:0]
		}
	}
}

// layout returns the lines that Table would print, each with its end, cut to limit cells unless that is 0.
func (w *Writer) layout(rows [][]Span, limit int) []string {
	widths, lines := columnWidths(rows), make([]string, len(rows))
	for i, row := range rows {
		lines[i] = string(w.appendLine(nil, row, widths, limit))
	}
	return lines
}

// columnWidths returns the width of each column but the last: nothing is aligned after that, and it may be long.
func columnWidths(rows [][]Span) []int {
	aligned := 0
	for _, row := range rows {
		aligned = max(aligned, len(row)-1)
	}
	widths := make([]int, aligned)
	for _, row := range rows {
		for i, cell := range row[:min(len(row), aligned)] {
			if width := widthOf(Escape(cell.text)); width <= widestPad {
				widths[i] = max(widths[i], width)
			}
		}
	}
	return widths
}

func (w *Writer) appendLine(data []byte, row []Span, widths []int, limit int) []byte {
	start, pad := len(data), 0
	for i, cell := range row {
		text := Escape(cell.text)
		if text != "" {
			data = append(data, strings.Repeat(" ", pad)...)
			data, pad = append(data, w.paint(cell.style, text)...), 0
		}
		if i < len(widths) && (text != "" || widths[i] > 0) {
			pad += max(0, widths[i]-widthOf(text)) + len(gap)
		}
	}
	if limit > 0 {
		data = append(data[:start], cut(string(data[start:]), limit)...)
	}
	return append(data, '\n')
}

// widthOf returns the cells that escaped text takes.
func widthOf(text string) int {
	if utf8.RuneCountInString(text) == len(text) {
		return len(text)
	}
	return ansi.StringWidth(text)
}

func cut(line string, limit int) string {
	if limit == 0 {
		return line
	}
	return ansi.Truncate(line, limit, "…")
}
