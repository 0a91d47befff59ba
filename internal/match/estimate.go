package match

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/metier/metier/internal/agent"
	"github.com/metier/metier/internal/plan/mirror"
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/text/markup"
	"github.com/metier/metier/internal/text/slug"
	"github.com/metier/metier/skill"
)

// estimate is the one measure of an agent's catalog, for `context` and for the hook.
type estimate struct {
	agent.Catalog
	switches Switches
	dirs     []string       // the agent's folders
	listed   map[string]int // how often it lists each name

	bare, names int // the size of an entry without a name or a description, and how often it holds the name
}

func newEstimate(a agent.Agent, env scope.Env, switches Switches, scopes []scope.Scope, listed map[string]int) *estimate {
	m := &estimate{Catalog: a.CatalogAt(env.Sites()), switches: switches, dirs: foldersOf(a, scopes), listed: listed}
	if len(m.dirs) > 0 {
		const separator = string(filepath.Separator)
		frame := func(name string) int {
			return frameSize(&m.Catalog, name, m.dirs[0]+separator+name+separator+skill.FileName)
		}
		m.bare = frame("")
		m.names = frame("x") - m.bare
	}
	return m
}

func (m *estimate) times(name string) int {
	if times, listed := m.listed[name]; listed {
		return times
	}
	return m.listed[slug.Portable(name)]
}

// entry is entryCost for a skill in the agent's first folder. It is quicker, for thousands.
func (m *estimate) entry(name, description string) int {
	return tokensOf(m.bare + m.names*sizeOf(m.Measure, name) + descriptionSize(&m.Catalog, description))
}

// guide returns the tokens of one entry for metier's guide. A skill of that name stands in its place.
func (m *estimate) guide(replaced bool) int {
	if replaced {
		return 0
	}
	return m.entry(mirror.GuideName, mirror.GuideDescription())
}

// skill returns the tokens of all of a skill's entries, and the switch, if any, that keeps it out.
func (m *estimate) skill(e Entry) (tokens int, off agent.Switch) {
	if e.Manual && m.Heeds {
		return 0, off
	}
	users := m.switches.users(e)
	if users.Level != agent.On {
		return 0, users
	}
	if authors := m.switches.authors.Switch(e.Path); authors.Level != agent.On {
		return 0, authors
	}
	description := e.Description
	switch {
	case m.NameOnly != "" && users.Word == m.NameOnly:
		description = ""
	case m.WhenToUse && e.WhenToUse != "":
		description += " - " + e.WhenToUse
	}
	return m.times(e.Name) * m.entry(e.Name, description), off
}

// entryCost estimates one entry of an agent's catalog, by the measure that the agent holds against its budget.
func entryCost(p agent.Catalog, name, description, file string) int {
	return tokensOf(frameSize(&p, name, file) + descriptionSize(&p, description))
}

// tokensOf converts a size, which is in quarters of a token.
func tokensOf(size int) int { return (size + 3) / 4 }

// frameSize returns the size of an entry without its description.
func frameSize(p *agent.Catalog, name, file string) int {
	return sizeOf(p.Measure, fmt.Sprintf(p.Entry, name, "", file))
}

func descriptionSize(p *agent.Catalog, description string) (size int) {
	if p.Hides {
		return 0
	}
	for r, more := range p.Escapes {
		size += more * strings.Count(description, string(r))
	}
	return size + sizeOf(p.Measure, markup.Cut(description, p.Cut))
}

func sizeOf(measure agent.Measure, text string) int {
	switch measure {
	case agent.Characters:
		return markup.Length(text)
	case agent.Columns:
		return columns(text)
	}
	return markup.Quarters(text)
}

func columns(text string) int {
	width := 0
	for {
		plain := markup.PlainPrefix(text)
		if width, text = width+plain, text[plain:]; text == "" {
			return width
		}
		_, size := utf8.DecodeRuneInString(text)
		if size == 1 {
			width++
		} else {
			width += ansi.StringWidth(text[:size])
		}
		text = text[size:]
	}
}
