package runlog

import (
	"slices"

	"github.com/metier/metier/internal/text/markup"
)

const (
	maxOutput   = 4  // lines that are kept of a failure besides its first
	maxSteps    = 6  // commands between a failure and its end; after more, nothing says which of them helped
	maxEdited   = 5  // files
	maxUnmended = 20 // failures that wait for their fix at one time
)

// run is a shell's script, and what its output has shown so far. One without commands stands for output of unknown origin.
type run struct {
	script   string // on one line
	commands []command
	piped    bool // its status is only that of its last part

	failed  bool
	pending []failure  // the lines of a failure that is not counted yet; its cause is first
	counted []*Pattern // its failures
	culprit command    // the command that they are put down to
}

// main returns the command that a run is there for: the last that is more than a chore.
func (u *run) main() (main command) {
	for _, c := range u.commands {
		if !c.chore || main.chore || main.subject == "" {
			main = c
		}
	}
	return main
}

// blame returns the command that a failure comes from. A chore's output is mostly the text of some file, and so is not its own.
func (u *run) blame(f failure) command {
	named := func(c command) bool { return c.subject == f.tool || c.words[0] == f.tool }
	if i := slices.IndexFunc(u.commands, named); i >= 0 {
		return u.commands[i]
	}
	if main := u.main(); !main.chore {
		return main
	}
	return command{}
}

// see takes a line of a run's output. A command fails once, however many lines it says that in. Where no command is
// known, or the line is a log's entry of its own, each cause is another failure.
func (r *reader) see(u *run, f failure, entry bool) {
	if f.role == detail && len(u.pending) == 0 {
		return
	}
	known := u.blame(f).subject != ""
	u.failed = u.failed || known
	if f.role == status {
		return
	}
	if len(u.pending) > 0 && (entry || !known) && (f.role == cause || f.key == u.pending[0].key) {
		r.countPending(u)
	}
	switch {
	case slices.Contains(u.pending, f):
	case len(u.pending) > 0 && u.pending[0].role != cause && f.role == cause:
		u.pending = slices.Insert(u.pending[:min(len(u.pending), maxOutput)], 0, f)
	case len(u.pending) <= maxOutput:
		u.pending = append(u.pending, f)
	}
}

func (r *reader) countPending(u *run) {
	if len(u.pending) == 0 {
		return
	}
	first, rest := u.pending[0], u.pending[1:]
	u.pending = nil
	culprit := u.blame(first)
	p := r.count(Failure, first.key, first.line, culprit)
	if p == nil {
		return
	}
	if p.Count == 1 {
		p.tool = first.tool
		for _, f := range rest {
			p.Output = append(p.Output, markup.Cut(f.line, maxExample))
		}
	}
	if culprit.subject != "" && !slices.Contains(u.counted, p) && len(u.counted) < maxUnmended {
		u.counted, u.culprit = append(u.counted, p), culprit
	}
}

// finish ends a run whose output has been seen.
func (r *reader) finish(u *run) {
	r.countPending(u)
	if !u.failed {
		r.worked(u)
		return
	}
	for _, m := range r.unmended {
		m.overtaken = m.overtaken || len(u.counted) > 0
	}
	for _, p := range u.counted {
		// What was tried before the same failure came again has not mended it.
		r.unmended = slices.DeleteFunc(r.unmended, func(m *unmended) bool { return m.pattern == p && m.command.sameWork(u.culprit) })
		if len(r.unmended) == maxUnmended {
			r.giveUp(r.unmended[0])
		}
		r.unmended = append(r.unmended, &unmended{pattern: p, script: u.script, command: u.culprit})
	}
}

// unmended is a failure, and what has been done since.
type unmended struct {
	pattern *Pattern
	script  string
	command command
	steps   []*run
	edited  []string

	next      *run // the first of the steps that has to do with it
	overtaken bool // another failure has come since, which later steps may be about
}

// worked takes a run that did not fail. It ends the failures whose work it does, unless it hides more than the
// run that showed them, and is a step towards the others.
func (r *reader) worked(u *run) {
	var mended []string
	for _, m := range slices.Clone(r.unmended) {
		for _, c := range u.commands {
			if c.subject != m.command.subject {
				m.edit(c.edits)
			}
		}
		if slices.ContainsFunc(u.commands, func(c command) bool { return c.sameWork(m.command) && c.shows(m.command) }) {
			m.pattern.addFix(m.fix(append(m.steps, u), true))
			r.forget(m)
			mended = append(mended, m.command.subject)
		}
	}
	if !slices.ContainsFunc(u.commands, func(c command) bool { return !c.looks }) {
		return
	}
	for _, m := range slices.Clone(r.unmended) {
		if len(mended) > 0 && !slices.Contains(mended, m.command.subject) {
			continue // it belongs to another tool's story
		}
		if m.next == nil && !m.overtaken && m.concerns(u) {
			m.next = u
		}
		if slices.ContainsFunc(u.commands, m.command.sameWork) {
			continue // it hides how the work went, and so is neither the fix nor a step towards it
		}
		if m.steps = append(m.steps, u); len(m.steps) > maxSteps {
			r.giveUp(m)
		}
	}
}

// edit takes an agent's change to a file.
func (r *reader) edit(file string) {
	for _, m := range r.unmended {
		m.edit(file)
	}
}

func (m *unmended) edit(file string) {
	if file != "" && len(m.edited) < maxEdited && !slices.Contains(m.edited, file) {
		m.edited = append(m.edited, file)
	}
}

func (r *reader) forget(m *unmended) {
	r.unmended = slices.DeleteFunc(r.unmended, func(other *unmended) bool { return other == m })
}

// giveUp ends a failure whose command was not seen to work. The next command that has to do with it may still be the fix.
func (r *reader) giveUp(m *unmended) {
	r.forget(m)
	if m.next != nil {
		m.edited = nil
		m.pattern.addFix(m.fix([]*run{m.next}, false))
	}
}

// concerns reports whether a run names the failed tool, or what the failure says is missing.
func (m *unmended) concerns(u *run) bool {
	names := []string{m.command.subject, m.pattern.tool}
	for _, quoted := range syntax().quoted.FindAllStringSubmatch(m.pattern.Key, -1) {
		names = append(names, quoted[1])
	}
	return slices.ContainsFunc(u.commands, func(c command) bool {
		return c.subject == m.command.subject ||
			!c.chore && slices.ContainsFunc(c.words, func(word string) bool { return slices.Contains(names, word) })
	})
}

func (m *unmended) fix(runs []*run, proven bool) Fix {
	f := Fix{Failed: m.script, Edited: m.edited, Proven: proven, Count: 1}
	for _, u := range runs {
		f.Commands = append(f.Commands, u.script)
		f.keys = append(f.keys, u.main().key)
	}
	f.Commands = slices.Compact(f.Commands)
	return f
}

// Fix is what worked after a failure.
type Fix struct {
	Failed   string   `json:"failed"`           // the command line that failed
	Commands []string `json:"commands"`         // those that worked next, in order
	Edited   []string `json:"edited,omitempty"` // the names of the files that were edited meanwhile
	Proven   bool     `json:"proven"`           // the last command did what the failed one was to do
	Count    int      `json:"count"`

	keys []string // of the commands
}

// Complete reports whether the commands alone are known to have mended the failure.
func (f Fix) Complete() bool {
	return f.Proven && len(f.Edited) == 0 && !f.Retry()
}

// Retry reports whether the failed command was only run again.
func (f Fix) Retry() bool { return slices.Equal(f.Commands, []string{f.Failed}) }

// maxFixes bounds the different fixes that are counted for one failure.
const maxFixes = 20

func (p *Pattern) addFix(f Fix) {
	same := func(have Fix) bool { return slices.Equal(have.Commands, f.Commands) && have.Complete() == f.Complete() }
	if i := slices.IndexFunc(p.Fixes, same); i >= 0 {
		p.Fixes[i].Count++
	} else if len(p.Fixes) < maxFixes {
		p.Fixes = append(p.Fixes, f)
	}
}
