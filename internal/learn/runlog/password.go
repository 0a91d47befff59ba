package runlog

import (
	"path"
	"slices"
	"strings"

	"github.com/metier/metier/internal/text/lazy"
)

// A command line often holds a password that is too short to have a shape. Its place gives it away.

const masked = "[masked]"

// passwordRule is a table of commands.toml, which describes the fields.
type passwordRule struct {
	Programs, Flags []string
	Subcommand      string
	Attached        bool
}

var (
	// shellToken is a word with its quotes, or an operator. A quote that is never closed is an ordinary character.
	shellToken = lazy.Regexp{Expr: `(?:"[^"]*"|'[^']*'|[^\s|;&<>])+|[|;&<>]+`}
	quotedText = lazy.Regexp{Expr: `"[^"]*"|'[^']*'`}

	assignedPassword = lazy.Regexp{Expr: `(?i)((?:password|passwd|passphrase|_pass|_pwd|secret|token|[_-]key|apikey)=|` +
		`-pass(?:in|out)? pass:|\bsqlplus (?:-\w+ )*\w+/)(?:"[^"$][^"]*"|'[^']+'|[^\s"'$-]\S*)`}
	passwordFlag   = lazy.Regexp{Expr: `(?i)^--?(?:[\w-]*(?:password|passwd|passphrase|secret|token|api-?key)|(?:[\w-]+-|store|key|src|dest)*pass)$`}
	passwordSwitch = lazy.Regexp{Expr: `^--?(?:no|ask|with)-`} // such a flag takes no value
	passwordHeader = lazy.Regexp{Expr: `(?i)^["']?(?:[\w-]*(?:authorization|cookie|key|token|secret)): *(?:\w+ )?[^$\s][^$]*$`}
	readsPassword  = lazy.Regexp{Expr: `^ *\|[^|;&]*(?:-stdin|--with-token|sudo -S|passwd)`}
)

// maskPasswords hides what a line assigns to a password's variable, or gives to a flag that takes one.
func maskPasswords(line string) string {
	return maskArguments(assignedPassword.Get().ReplaceAllString(line, "${1}"+masked))
}

func maskArguments(line string) string {
	if !strings.ContainsAny(line, "-|") {
		return line
	}
	var out strings.Builder
	var before []string // the words of the same command
	done := 0
	for _, span := range shellToken.Get().FindAllStringIndex(line, -1) {
		word := line[span[0]:span[1]]
		out.WriteString(line[done:span[0]])
		done = span[1]
		if strings.ContainsAny(word[:1], "|;&<>") {
			out.WriteString(word)
			if !strings.ContainsAny(word, "<>") {
				before = nil
			}
			continue
		}
		if at, found := passwordIn(word, before, line[done:]); found && !isVariable(word[at:]) {
			out.WriteString(word[:at] + masked)
		} else {
			out.WriteString(quotedText.Get().ReplaceAllStringFunc(word, maskQuoted))
		}
		before = append(before[max(0, len(before)-mostWords):], word)
	}
	return out.String() + line[done:]
}

// mostWords is how far before a flag its program may stand.
const mostWords = 64

// maskQuoted treats text in quotes as a command, as `sh -c` and ssh do.
func maskQuoted(text string) string {
	return text[:1] + maskArguments(text[1:len(text)-1]) + text[:1]
}

func isVariable(value string) bool { return strings.HasPrefix(strings.TrimPrefix(value, `"`), "$") }

// passwordIn returns where in a word a password starts. before are the words of its command so far, and rest is what follows.
func passwordIn(word string, before []string, rest string) (at int, found bool) {
	if len(before) == 0 {
		return 0, false
	}
	last, isValue := before[len(before)-1], !strings.HasPrefix(word, "-")
	switch {
	case isValue && passwordFlag.Get().MatchString(last) && !passwordSwitch.Get().MatchString(last),
		(last == "-H" || last == "--header") && passwordHeader.Get().MatchString(word),
		(slices.Contains(before, "echo") || slices.Contains(before, "printf")) && readsPassword.Get().MatchString(rest):
		return 0, true
	}
	for _, rule := range commands().Password {
		for _, flag := range rule.Flags {
			isShort := len(flag) == 2
			joined := flag
			if !isShort {
				joined += "="
			}
			endsBundle := isShort && len(last) > 2 && last[0] == '-' && last[1] != '-' && !strings.HasPrefix(last, flag) && strings.HasSuffix(last, flag[1:])
			switch {
			case len(word) > len(joined) && strings.HasPrefix(word, joined) && rule.fits(before):
				return len(joined), true
			case isValue && !rule.Attached && (last == flag || endsBundle) && rule.fits(before):
				return 0, true
			}
		}
	}
	return 0, false
}

// fits reports whether a command runs one of the rule's programs, be it through sudo, ssh or a container.
func (r passwordRule) fits(words []string) bool {
	for i, word := range words {
		isProgram := slices.ContainsFunc(r.Programs, func(glob string) bool {
			matches, _ := path.Match(glob, strings.TrimSuffix(path.Base(word), ".exe"))
			return matches
		})
		if isProgram && (i == 0 || words[i-1] != "--name") && (r.Subcommand == "" || slices.Contains(words[i:], r.Subcommand)) {
			return true
		}
	}
	return false
}
