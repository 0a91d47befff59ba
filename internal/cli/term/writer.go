package term

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	xterm "golang.org/x/term"
)

// Writer is one output stream. Its printing methods keep the first write error for [Writer.Failure].
type Writer struct {
	term    *Terminal
	stream  io.Writer
	tty     *os.File // nil off a terminal
	capable bool     // it understands control sequences
	colour  bool
	failure error
}

// IsTerminal reports whether the stream is a terminal.
func (w *Writer) IsTerminal() bool { return w.tty != nil }

// Width returns the terminal's width in cells, or 0 off a terminal.
func (w *Writer) Width() int {
	width, _ := w.size()
	return width
}

func (w *Writer) size() (width, height int) {
	if w.tty == nil {
		return 0, 0
	}
	width, height, _ = xterm.GetSize(int(w.tty.Fd())) // a terminal that does not say gets the customary size
	return cmp.Or(width, 80), cmp.Or(height, 24)
}

// Printf prints a trusted format. Each argument is escaped to one line, and a [Span] keeps its style.
func (w *Writer) Printf(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i] = argument{w, arg}
	}
	w.put(fmt.Sprintf(format, safe...))
}

type argument struct {
	w     *Writer
	value any
}

func (a argument) Format(f fmt.State, verb rune) {
	value, style := a.value, plain
	if span, ok := value.(Span); ok {
		value, style = span.text, span.style
	}
	fmt.Fprint(f, a.w.paint(style, Escape(fmt.Sprintf(fmt.FormatString(f, verb), value))))
}

// Text prints lines of text, escaped, and ends the last one.
func (w *Writer) Text(text string) {
	if text != "" {
		w.put(strings.TrimSuffix(EscapeLines(text), "\n") + "\n")
	}
}

// File prints a file's content: as [Writer.Text] to a terminal, and byte for byte to anything else.
func (w *Writer) File(content []byte) {
	if w.IsTerminal() {
		w.Text(string(content))
		return
	}
	w.putBytes(content)
}

// Failure returns the first error in writing to the stream.
func (w *Writer) Failure() error {
	w.term.mu.Lock()
	defer w.term.mu.Unlock()
	return w.failure
}

func (w *Writer) put(text string) { w.putBytes([]byte(text)) }

func (w *Writer) putBytes(text []byte) {
	w.term.mu.Lock()
	defer w.term.mu.Unlock()
	w.term.clearProgress()
	if w.failure == nil {
		_, w.failure = w.stream.Write(text)
	}
}
