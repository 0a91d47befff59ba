package term

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/metier/metier/internal/text/markup"
)

// Escape makes text safe to show on one line. What could command a terminal, or reorder or hide
// text, is written as in a Go string: \x1b, \n, \u202e.
func Escape(text string) string { return escape(text, "") }

// EscapeLines is Escape for text whose line ends and tabs are meant.
func EscapeLines(text string) string { return escape(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t") }

// OneLine joins the lines of prose, such as a description, for a table cell.
func OneLine(text string) string {
	if trimmed := strings.TrimSpace(text); markup.IsLine(trimmed) {
		return trimmed
	}
	return markup.Words(text)
}

func escape(text, keep string) string {
	if markup.PlainPrefix(text) == len(text) {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch plain := markup.PlainPrefix(text); {
		case plain > 0:
			b.WriteString(text[:plain])
			size = plain
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case unsafe(r) && !strings.ContainsRune(keep, r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

func unsafe(r rune) bool {
	const firstTag, lastTag = 0xE0000, 0xE007F // invisible twins of ASCII
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || firstTag <= r && r <= lastTag
}
