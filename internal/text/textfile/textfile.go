// Package textfile turns the bytes of a file or a pipe into text.
//
// A byte-order mark, which Windows editors and PowerShell write, selects UTF-8 or UTF-16 and is dropped.
// Bytes without one pass unchanged: no encoding is guessed.
package textfile

import (
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Decode returns data as UTF-8. It does not copy data if nothing changes.
func Decode(data []byte) []byte {
	if len(data) > 0 && !startsMark(data[0]) {
		return slices.Clip(data)
	}
	text, _, _ := transform.Bytes(decoder(), data) // broken UTF-16 becomes U+FFFD, never an error
	return text
}

// DecodeString is Decode for a string, which it does not copy if nothing changes.
func DecodeString(data string) string {
	if data == "" || !startsMark(data[0]) {
		return data
	}
	text, _, _ := transform.String(decoder(), data)
	return text
}

// startsMark reports whether a byte-order mark can start with c.
func startsMark(c byte) bool { return c == 0xEF || c == 0xFE || c == 0xFF }

// Reader decodes r as it is read.
func Reader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

// Lines is strings.Lines for text whose lines may also end in a lone carriage return.
func Lines(text string) iter.Seq[string] {
	if strings.Contains(text, "\n") {
		return strings.Lines(text)
	}
	return strings.SplitAfterSeq(text, "\r")
}
