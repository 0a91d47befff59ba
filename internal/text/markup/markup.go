// Package markup writes skills' text into what a model reads, so that it stays text: it can neither
// close the element or block that holds it, nor pass for another of metier's.
package markup

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns text as one line of valid UTF-8, without control characters.
func Line(text string) string {
	if trimmed := strings.TrimSpace(text); IsLine(trimmed) {
		return trimmed
	}
	return Words(Text(text))
}

// Words returns text with one space between its words, and none around them.
func Words(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for word := range strings.FieldsSeq(text) {
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(word)
	}
	return b.String()
}

// IsLine reports whether text is words with single spaces between them, and so is its own Line. Most descriptions are.
func IsLine(text string) bool {
	if text == "" || text[0] == ' ' || text[len(text)-1] == ' ' || strings.Contains(text, "  ") {
		return false
	}
	for text = text[PlainPrefix(text):]; text != ""; text = text[PlainPrefix(text):] {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsSpace(r) || unicode.IsControl(r) || utf8.RuneError <= r && r <= 0xFFFF {
			return false
		}
		text = text[size:]
	}
	return true
}

// PlainPrefix returns the length of the visible ASCII characters and spaces with which text begins.
func PlainPrefix(text string) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(text); n += 8 { // eight bytes at a time: one outside the range has its high bit set in one of these
		word := binary.LittleEndian.Uint64([]byte(text[n : n+8]))
		if (word|(word-' '*ones)|(word+ones))&highBits != 0 {
			break
		}
	}
	for n < len(text) && text[n]-' ' <= '~'-' ' {
		n++
	}
	return n
}

// Cut returns Line(text), ended with an ellipsis so that it has at most limit characters. 0 is no limit.
func Cut(text string, limit int) string {
	text = Line(text)
	if limit <= 0 || len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	return strings.TrimRight(string([]rune(text)[:limit-1]), " ") + "…"
}

var entities = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#x27;",
	"\n", "&#xA;", "\r", "&#xD;", "\t", "&#x9;", "\u2028", "&#x2028;", "\u2029", "&#x2029;",
)

// Escape returns text for an element or an attribute, on one line.
func Escape(text string) string { return Text(entities.Replace(text)) }

var backslashes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "&", `\&`, "~", `\~`, "|", `\|`,
)

// Markdown returns text for one line of Markdown, in which it starts no markup.
func Markdown(text string) string { return backslashes.Replace(Line(text)) }

// Body returns a skill's instructions for the inside of an element. Code in them must stay as it is
// written, so only a "<" that would begin a tag or marker of metier's, or of the agent's around it, is escaped.
func Body(text string) string {
	parts := strings.Split(strings.TrimRight(strings.TrimLeft(Text(text), "\n"), " \t\n"), "<")
	var b strings.Builder
	b.WriteString(parts[0])
	for _, part := range parts[1:] {
		if reserved(part) {
			b.WriteString("&lt;")
		} else {
			b.WriteByte('<')
		}
		b.WriteString(part)
	}
	return b.String()
}

// reserved reports whether what follows a "<" reads as a reserved tag, however it is spaced, cased or punctuated.
func reserved(after string) bool {
	var word []byte
	for _, r := range after {
		if r == '>' || len(word) >= len("availableskills") {
			break
		}
		if unicode.IsLetter(r) {
			word = utf8.AppendRune(word, unicode.ToLower(r))
		}
	}
	for _, tag := range []string{"metier", "availableskills", "systemreminder", "hookcontext"} {
		if strings.HasPrefix(string(word), tag) {
			return true
		}
	}
	return false
}

// Opening returns how the element that Skill writes for a name begins.
func Opening(name string) string { return `<metier-skill name="` + Escape(name) + `"` }

// Skill returns a skill in full, as an element that ends with a newline.
func Skill(name, file, body string) string {
	return Opening(name) + ` file="` + Escape(file) + "\">\n" + Body(body) + "\n</metier-skill>\n"
}

// HoldsSkill reports whether text has the element that Skill writes for this name and body, whatever file it names.
func HoldsSkill(text, name, body string) bool {
	_, rest, found := strings.Cut(Text(text), Opening(name))
	_, rest, _ = strings.Cut(rest, "\n")
	return found && strings.HasPrefix(rest, Body(body)+"\n</metier-skill>")
}

// Length returns text's length as the agents count it, in UTF-16 units.
func Length(text string) int {
	n := PlainPrefix(text)
	for _, r := range text[n:] {
		n += utf16.RuneLen(r)
	}
	return n
}

// Tokens estimates what a text costs a model: a token for four ASCII characters, and one for any other.
func Tokens(text string) int { return (Quarters(text) + 3) / 4 }

// Quarters is Tokens in quarters of a token, for the parts of a text that are measured apart.
func Quarters(text string) int {
	quarters := PlainPrefix(text)
	for _, r := range text[quarters:] {
		quarters++
		if r >= utf8.RuneSelf {
			quarters += 3
		}
	}
	return quarters
}

// Text gives text plain line ends and valid UTF-8, and drops its control characters.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t', r == 0xFFFE, r == 0xFFFF:
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}
