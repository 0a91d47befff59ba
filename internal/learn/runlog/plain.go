package runlog

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/metier/metier/internal/check/scan"
	"github.com/metier/metier/internal/text/markup"
)

const nameText = `[\pL\pN](?:[\pL\pN_.:-]*[\pL\pN])?`

type plainSyntax struct {
	stamp, entry, prompt, skill, name, number, quoted, word, assignment, sequence, hidesStatus, hidesOutput *regexp.Regexp
}

var syntax = sync.OnceValue(func() plainSyntax {
	return plainSyntax{
		// GitHub Actions puts a stamp before every line. A logger's time and the journal's heading start an entry.
		stamp: regexp.MustCompile(`^[\d-]{10}T[\d:]{8}\.\d{7}Z ?`),
		entry: regexp.MustCompile(`^## .*?\| ?|^\[?(?:[\d/-]{10}[T ])?\d\d:\d\d[\d:.,+Z-]*\]? `),

		prompt:     regexp.MustCompile(`(?:(?:^|\]|^(?:\(\S+\) )?\S+@\S+)\s*\$\s+|^PS \S+> |^##\[group\]Run )(.+)`),
		skill:      regexp.MustCompile(`(?i)\bskill\s?[:=]\s*["']?(` + nameText + `)`),
		name:       regexp.MustCompile(`^` + nameText + `$`),
		number:     regexp.MustCompile(`\b(?:0x)?[0-9a-f]*\d[0-9a-f]*\b|\d+`),
		quoted:     regexp.MustCompile(`['"]([^'"]+)['"]`),
		word:       regexp.MustCompile(`^\pL[\pL\pN_:-]*$`),
		assignment: regexp.MustCompile(`^\w+=`),

		sequence:    regexp.MustCompile(`&&|;|\n`),
		hidesStatus: regexp.MustCompile(`^[^;\n]*(?:\|\||[^&>]& *$|[;\n] *(?:true|exit 0)\b)`),
		hidesOutput: regexp.MustCompile(`>>? *[^&\s]|\| *(?:grep|head|wc|true)\b`),
	}
})

// safe returns a line as it may be kept. Masking comes last, since a colour code can stand inside a secret.
func safe(line string) string { return maskPasswords(scan.Mask(markup.Line(ansi.Strip(line)))) }

// plain reads a line of text, and reports whether it was a command or a failure. entry says that a logger wrote it.
func (r *reader) plain(line string, entry bool) bool {
	line = ansi.Strip(line)
	prompted := strings.Contains(line, "$") || strings.Contains(line, "PS ") || strings.Contains(line, "]Run ")
	if !prompted && !mayFail(line) && !strings.Contains(strings.ToLower(line), "skill") {
		return false
	}
	line = syntax().stamp.ReplaceAllString(safe(line), "")
	if start := syntax().entry.FindString(line); start != "" {
		line, entry = line[len(start):], true
	}
	if m := syntax().prompt.FindStringSubmatch(line); m != nil {
		r.prompt(m[1])
		return true
	}
	if m := syntax().skill.FindStringSubmatch(line); m != nil {
		r.skill(m[1])
	}
	f, failed := failureIn(line)
	if failed {
		r.see(r.current, f, entry)
	}
	return failed
}

// prompt takes a command of a log that gives no status. The one before it has worked if it showed no failure.
func (r *reader) prompt(script string) {
	r.finish(r.current)
	r.current = r.start(script)
}

// skills counts the skills that a call puts before a model, in whichever way.
func (r *reader) skills(a access) {
	for _, name := range slices.Concat(a.invoked, a.loaded, a.read) {
		r.skill(name)
	}
}

func (r *reader) skill(name string) {
	name = safe(name)
	if syntax().name.MatchString(name) {
		r.count(Skill, strings.ToLower(name), "", command{})
	}
}
