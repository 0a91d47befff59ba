package match

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/metier/metier/internal/inventory"
	"github.com/metier/metier/internal/match/bm25"
	"github.com/metier/metier/internal/plan/mirror"
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/text/markup"
	"github.com/metier/metier/internal/text/slug"
)

// chooser picks a prompt's hints and names. It spends nothing on what the agent's own catalog shows, or the
// conversation has had. A prompt is waiting, so it reads as few rows as it can.
type chooser struct {
	Turn
	index  *index
	scopes []scope.Scope
	listed map[string]int // how often the agent finds each name in its folders
	fits   func() bool    // its catalog has room for all of those
	err    error          // of the rows that could not be read
}

func newChooser(x *index, t Turn) *chooser {
	c := &chooser{Turn: t, index: x}
	c.scopes, _ = t.Env.Scopes() // the matcher was opened on them
	if t.Agent.Name != "" {
		c.listed = listedNames(t.Agent, c.scopes, func(dir string) []fs.DirEntry {
			entries, _ := store.FolderEntries(t.Env.FS, dir) // what the user cannot list, their agent cannot either
			return entries
		})
	}
	c.fits = sync.OnceValue(c.catalogFits)
	return c
}

func (c *chooser) entry(row int) Entry {
	r, err := c.index.row(row)
	c.err = errors.Join(c.err, err)
	return r.Entry
}

// hints returns those of the best hits, after the matches, whose descriptions are news to the model.
func (c *chooser) hints(ranked []bm25.Hit, matches []Match) []Entry {
	var hints []Entry
	places := matchesPerPrompt
	for _, hit := range ranked {
		if places == 0 || hit.Score < hintScore {
			break
		}
		e := c.entry(c.index.rowOf(hit))
		if e.Always || c.Off.Hides(e) || slices.ContainsFunc(matches, func(m Match) bool { return m.Name == e.Name }) {
			continue
		}
		places--
		told := slices.Contains(c.Shown.Matches, e.File) || slices.Contains(c.Shown.Hints, e.Name)
		if !told && (c.timesListed(e.Name) == 0 || !c.fits() || !c.finds(e)) {
			hints = append(hints, e)
		}
	}
	return hints
}

// nameList is the bare names that a prompt may get, the most wanted first.
type nameList struct {
	names  []string
	roster bool // they are a conversation's first
	more   bool // there are skills besides
}

// names returns the roster or, once a conversation has had that, the well-ranked names that it has not had.
func (c *chooser) names(ranked []bm25.Hit) nameList {
	list := nameList{roster: c.Shown.Roster == NoRoster}
	unshown, length := c.unshown()
	few := length <= 2*c.index.BlockLimit // so most of them fit, and are worth their room whatever the prompt is

	var rows []int
	switch {
	case list.roster && !few && c.NoPrompt:
		return nameList{} // the next prompt will say which names matter
	case list.roster:
		rows = slices.Concat(c.rowsOf(ranked, rosterDepth, 0), c.used())
		if few {
			rows = append(rows, unshown.rows()...)
		}
		list.more = !few
	case c.Shown.Roster == WholeRoster && bm25.Telling(Ends(c.Prompt)):
		// What is left was installed since.
		rows = append(c.rowsOf(ranked, laterDepth, nameScore), unshown.rows()...)
	default:
		rows = c.rowsOf(ranked, laterDepth, nameScore)
	}
	room := c.index.BlockLimit
	for _, row := range rows {
		if !unshown[row] {
			continue
		}
		unshown[row] = false
		if room < 0 {
			list.more = true
			break
		}
		if c.Off.mayHide(c.index, row) && c.Off.Hides(c.entry(row)) {
			continue
		}
		name := c.index.names()[row]
		list.names, room = append(list.names, name), room-markup.Length(name)
	}
	return list
}

// rowSet says of each row whether it is a member.
type rowSet []bool

func (s rowSet) rows() (rows []int) {
	for row, member := range s {
		if member {
			rows = append(rows, row)
		}
	}
	return rows
}

// unshown returns the skills whose names neither the agent nor the conversation shows, and the length of those names.
func (c *chooser) unshown() (rows rowSet, length int) {
	shown := map[string]bool{}
	for _, name := range c.Shown.Names {
		shown[name] = true
	}
	for _, e := range c.index.AlwaysOn {
		shown[e.Name] = true
	}
	// Nobody knows which skills an agent drops from a full catalog.
	listsAll := len(c.listed) > 0 && (!c.Agent.Catalog().Drops || c.fits())
	names := c.index.names()
	rows = make(rowSet, len(names))
	for row := range c.index.offeredRows() {
		if name := names[row]; !shown[name] && (!listsAll || c.timesListed(name) == 0) {
			rows[row], length = true, length+len(name)+len(nameSeparator)
		}
	}
	return rows, length
}

func (c *chooser) rowsOf(ranked []bm25.Hit, depth int, floor float64) (rows []int) {
	for _, hit := range ranked[:min(len(ranked), depth)] {
		if hit.Score >= floor {
			rows = append(rows, c.index.rowOf(hit))
		}
	}
	return rows
}

// used returns the rows of the skills that have been used in these scopes, the most used first.
func (c *chooser) used() (rows []int) {
	counts, names := inventory.UsesByName(c.scopes), c.index.names()
	for row, name := range names {
		if counts[name] > 0 {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(counts[names[b]], counts[names[a]]) })
	return rows
}

func (c *chooser) timesListed(name string) int {
	if len(c.listed) == 0 {
		return 0
	}
	return cmp.Or(c.listed[name], c.listed[slug.Portable(name)])
}

// describes reports whether the agent's own catalog has this very skill with its description.
func (c *chooser) describes(e Entry) bool {
	return !c.Agent.Catalog().Hides && c.timesListed(e.Name) > 0 && c.finds(e) && c.fits()
}

// finds reports whether the agent finds this very skill under its name, and no other.
func (c *chooser) finds(e Entry) bool {
	found := false
	for _, dir := range foldersOf(c.Agent, c.scopes) {
		path, err := c.Env.FS.EvalSymlinks(filepath.Join(dir, slug.Portable(e.Name)))
		switch {
		case err != nil:
		case path == e.Path || !found && slices.Contains(e.Agents, c.Agent.Name):
			found = true
		default:
			return false
		}
	}
	return found
}

// catalogFits reports what `context` does, but stops at the first skill that is too much.
func (c *chooser) catalogFits() bool {
	m := newEstimate(c.Agent, c.Env, c.Off, c.scopes, c.listed)
	if m.Budget == 0 || len(m.dirs) == 0 {
		return true
	}
	room, replaced, others := m.Budget-m.Builtin, false, 0
	for row, name := range c.index.names() {
		replaced = replaced || name == mirror.GuideName
		if m.times(name) > 0 {
			tokens, _ := m.skill(c.entry(row))
			room, others = room-tokens, others+1
		}
		if room < 0 {
			return false
		}
	}
	// Without other skills, nothing depends on the guide's room.
	return others == 0 || room >= m.guide(replaced)*c.listed[mirror.GuideName]
}
