package runlog

import (
	_ "embed"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/metier/metier/internal/text/markup"
)

//go:embed commands.toml
var commandsFile []byte

type commandTable struct {
	Looking, Chores, Editors, Everyday, Selectors                []string
	Wrappers, Runners, Scripts, Launchers, Interpreters, Readers []string

	Password []passwordRule
}

var commands = sync.OnceValue(func() (table commandTable) {
	if err := toml.Unmarshal(commandsFile, &table); err != nil {
		panic(err) // the file is part of the program
	}
	return table
})

// command is one program's call in a script. Its zero value stands for an unknown one.
type command struct {
	words   []string // from its program on
	key     string   // the program with its subcommand or script
	subject string   // the tool or script that does the work
	targets []string // what it works on, without the flags that say how

	looks, chore, everyday bool // as commands.toml has it; each implies the next

	edits string // the file that it opens in an editor
	hides hidden
}

// hidden is what a script keeps from the log of a command's outcome, so that a failure could go unseen.
type hidden struct{ status, output bool }

// hiddenBy reads a script from the start of one of its commands.
func hiddenBy(script string) hidden {
	script = quotedText.Get().ReplaceAllString(script[:min(len(script), maxExample)], "")
	pipeline := script
	if end := syntax().sequence.FindStringIndex(script); end != nil {
		pipeline = script[:end[0]]
	}
	return hidden{syntax().hidesStatus.MatchString(script), syntax().hidesOutput.MatchString(pipeline)}
}

// shows reports whether a run of the command would show whatever a run of the other has.
func (c command) shows(other command) bool {
	return (!c.hides.status || other.hides.status) && (!c.hides.output || other.hides.output)
}

// sameWork reports whether two commands do the same, perhaps with other flags, variables or launchers.
func (c command) sameWork(other command) bool {
	return c.subject == other.subject && slices.Equal(c.targets, other.targets) && c.looks == other.looks
}

// start counts each command of a shell's script once, and returns its run.
func (r *reader) start(script string) *run {
	u := &run{script: oneLine(script), piped: strings.ContainsAny(strings.TrimSpace(script), "|;\n")}
	var counted []string
	rest := joinContinued(script)
	for _, line := range split(script) {
		rest = rest[max(0, strings.Index(rest, line)):]
		hides := hiddenBy(rest)
		rest = strings.TrimPrefix(rest, line)
		line = safe(line)
		words := program(strings.Fields(line))
		if len(words) == 0 {
			continue
		}
		r.skills(commandAccess(words))
		c := commandOf(words)
		c.hides = hides
		u.commands = append(u.commands, c)
		if !c.everyday && !slices.Contains(counted, c.key) {
			r.count(Command, c.key, line, c)
			counted = append(counted, c.key)
		}
	}
	return u
}

// oneLine returns a script as it may be kept. A here-document is data, and is left out.
func oneLine(script string) string {
	if before, _, found := strings.Cut(script, "<<"); found {
		script = before + "<<…"
	}
	lines := strings.Split(joinContinued(script), "\n")
	for i, line := range lines {
		lines[i] = safe(line)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" || line[0] == '#' })
	var b strings.Builder
	for i, line := range lines {
		if i > 0 && !goesOn(lines[i-1]) {
			b.WriteString(";")
		}
		b.WriteString(" " + line)
	}
	return markup.Cut(b.String(), maxExample)
}

// goesOn reports whether a line of a script ends in such a way that the shell takes no semicolon after it.
func goesOn(line string) bool {
	return strings.ContainsAny(line[len(line)-1:], "&|;({") ||
		slices.Contains([]string{"do", "then", "else"}, strings.TrimSpace(line[strings.LastIndex(line, ";")+1:]))
}

func joinContinued(script string) string {
	return strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(script)
}

// split cuts a script at the operators that stand outside quotes. It ends at a here-document, whose lines are data.
func split(script string) (lines []string) {
	script = joinContinued(script)
	var quote byte
	start := 0
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '#' && (i == start || script[i-1] == ' '):
			lines = append(lines, script[start:i])
			comment, _, _ := strings.Cut(script[i:], "\n")
			i += len(comment)
			start = min(i+1, len(script))
		case strings.HasPrefix(script[i:], "<<"):
			return append(lines, script[start:i])
		case c == ';' || c == '|' || c == '\n' || strings.HasPrefix(script[i:], "&&"):
			lines = append(lines, script[start:i])
			start = i + 1
			if c == '&' {
				start, i = start+1, i+1
			}
		}
	}
	return append(lines, script[start:])
}

// program returns a command's words from its program on, which is named without its folder.
func program(words []string) []string {
	for i := 0; i < len(words); i++ {
		word := strings.Trim(words[i], "(){}")
		if syntax().assignment.MatchString(word) {
			if strings.Contains(word, "$(") {
				return nil // the words that follow belong to the substitution
			}
			for value := word; i+1 < len(words) && (strings.Count(value, `"`)%2 == 1 || strings.Count(value, "'")%2 == 1); {
				i++
				value += words[i]
			}
			continue
		}
		if word == "" || word[0] == '-' || '0' <= word[0] && word[0] <= '9' && i > 0 ||
			slices.Contains(commands().Wrappers, word) {
			continue
		}
		name := strings.TrimSuffix(path.Base(strings.ReplaceAll(word, `\`, "/")), ".exe")
		if !syntax().name.MatchString(name) {
			return nil
		}
		return append([]string{name}, words[i+1:]...)
	}
	return nil
}

// commandOf reads a command's words, from its program on.
func commandOf(words []string) command {
	table, name := commands(), words[0]
	c := command{words: words, key: commandKey(words), subject: name}
	in := func(list []string) bool { return slices.Contains(list, name) || slices.Contains(list, c.key) }
	asks := slices.Contains(words, "--help") || slices.Contains(words, "--version")
	c.looks = asks || in(table.Editors) || in(table.Looking) && !changesFile(words)
	c.chore = c.looks || in(table.Looking) || in(table.Chores) || c.key == ""
	c.everyday = c.chore || in(table.Everyday)

	parts := strings.Fields(c.key)
	if last := len(parts) - 1; last > 0 {
		switch starter := strings.Join(parts[:last], " "); {
		case slices.Contains(table.Scripts, starter):
			c.subject = c.key
		case slices.Contains(table.Launchers, starter), slices.Contains(table.Interpreters, starter):
			c.subject = parts[last]
			started := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, c.subject) })
			words = words[max(started, 0):]
		}
	}
	c.targets = targets(words)
	if last := len(words) - 1; in(table.Editors) && last > 0 && !strings.HasPrefix(words[last], "-") && !strings.HasPrefix(words[last-1], "--") {
		c.edits = path.Base(words[last])
	}
	return c
}

// writes reports whether a word sends a command's output to a file, or has it edit one in place.
func writes(word string) bool { return strings.HasPrefix(word, ">") || strings.HasPrefix(word, "-i") }

// changesFile reports whether a command that otherwise only looks writes a file. Only sed means that by -i.
func changesFile(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return writes(word) && (word[0] == '>' || words[0] == "sed") })
}

// targets returns a command's subcommands, files and choice of tests. Any other word after a flag is taken for its value.
func targets(words []string) (found []string) {
	for i := 1; i < len(words) && !strings.ContainsAny(words[i], "<>"); i++ {
		word := strings.TrimRight(words[i], ")")
		if flag, _, joined := strings.Cut(word, "="); slices.Contains(commands().Selectors, flag) {
			found = append(found, word)
			if !joined && i+1 < len(words) {
				found = append(found, words[i+1])
			}
		}
		isValue := strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "=") && !strings.ContainsAny(word, "./")
		if !isValue && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			found = append(found, word)
		}
	}
	return found
}

// commandKey returns a program with its subcommand or script, or "" for code on the command line, which has no name to
// recur under.
func commandKey(words []string) string {
	table, key, rest := commands(), words[0], words[1:]
	for len(rest) > 0 && strings.HasPrefix(rest[0], "-") {
		switch {
		case rest[0] == "-C" && len(rest) > 1:
			rest = rest[2:]
		case strings.Contains(rest[0], "=") || slices.Contains([]string{"--no-pager", "-m", "-y", "--yes"}, rest[0]):
			rest = rest[1:]
		default:
			rest = nil // the next word may be the flag's value
		}
	}
	if slices.Contains(table.Interpreters, key) {
		if len(rest) == 0 {
			return ""
		}
		return markup.Cut(key+" "+path.Base(strings.Trim(rest[0], `"'`)), maxKey)
	}
	for _, word := range rest {
		word = strings.TrimRight(word, ")")
		if !syntax().word.MatchString(word) {
			break
		}
		key += " " + word
		if !slices.Contains(table.Runners, key) && !slices.Contains(table.Scripts, key) && !slices.Contains(table.Launchers, key) {
			break
		}
	}
	return markup.Cut(key, maxKey)
}
