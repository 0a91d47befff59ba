// Package mirror derives what agents' folders should hold from the store. It only plans.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/metier/metier/internal/agent"
	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/text/slug"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/worktree"
)

// DefaultAgents returns the agents that are served until others are chosen.
func DefaultAgents() []string { return []string{"claude-code", "codex"} }

// OrDefault returns a list of agents, or for nil the default ones. An empty list serves none.
func OrDefault(agents []string) []string {
	if agents == nil {
		return DefaultAgents()
	}
	return agents
}

// Served returns the names of the agents that any of a scope's skills are mirrored for.
func Served(st *store.Store) []string {
	if !st.Scope.Mirrored() || len(st.Folders)+len(st.Packs) == 0 && st.Declared.Agents == nil {
		return nil
	}
	names := OrDefault(st.Declared.Agents)
	for _, s := range st.Declared.Skills {
		if s.Agents != nil {
			names = manifest.Union(names, s.Agents)
		}
	}
	return names
}

// Mirrors is one scope's mirrors: those that stand, and those planned so far.
type Mirrors struct {
	store   *store.Store
	record  *store.Record // as it will be
	canLink bool

	// Tighten has a copy written anew where anyone may read a file that is private in the store.
	Tighten bool
	// AcceptCommit leaves a mirror that shows the skills inside it as it is.
	AcceptCommit bool
	// KeepCopies leaves a copy that came with a commit where this machine would make a link.
	KeepCopies bool
	// Context ends the questions that are put to git. It is that of the plan, which the Mirrors do not outlive.
	Context context.Context

	histories map[string]map[string][]worktree.Step // by folder; see history
	standIns  map[string]bool                       // by path; see StandsIn

	listings   map[string]map[string]fs.DirEntry // of the agents' folders that exist, by folded name
	covers     map[string][]agent.Folder         // by list of agents
	rivals     map[string]agent.Rivals           // likewise
	owners     map[string]string                 // the skill behind each name that agents see
	occupants  map[string][]occupant             // by skill
	copied     map[string]bool                   // by path, for planned mirrors: whether a copy will stand there
	reverted   map[string][]string               // by entry; see Reverted
	attributes map[string]map[string]bool        // by folder: the lines of metier's block in its .gitattributes
	expected   sync.Map                          // by skill

	placeholders []string

	commands map[string]command // of the accepted skills, by the name that agents see

	members map[string]store.Member  // the packs' skills, by address
	holders map[string][]string      // the enabled packs' skills behind each name that agents see
	planned map[string][]string      // by pack: the skills that it will have
	intact  map[string]bool          // by pack: the store holds it as locked
	around  map[string]*surroundings // by pack; nil for one without parts
	plain   map[string][]string      // by list of agents; see plainAgents

	standing   map[string]translatedFile    // by path; see standingTranslations
	translated map[string]map[string]string // by accepted pack; see Plan
}

// Open looks at the agents' folders of a scope. Plans made with it are noted in record.
func Open(st *store.Store, record *store.Record, canLink bool) *Mirrors {
	m := &Mirrors{
		store: st, record: record, canLink: canLink, Context: context.Background(),
		histories: map[string]map[string][]worktree.Step{}, standIns: map[string]bool{},
		listings: map[string]map[string]fs.DirEntry{}, covers: map[string][]agent.Folder{}, rivals: map[string]agent.Rivals{},
		owners: map[string]string{}, occupants: map[string][]occupant{}, copied: map[string]bool{}, reverted: map[string][]string{},
		attributes: map[string]map[string]bool{}, commands: map[string]command{},
		around: map[string]*surroundings{}, plain: map[string][]string{},
		members: map[string]store.Member{}, holders: map[string][]string{}, planned: map[string][]string{}, intact: map[string]bool{},
		translated: map[string]map[string]string{},
	}
	for _, name := range st.Folders {
		if shown := slug.Portable(name); shown == name || m.owners[shown] == "" {
			m.owners[shown] = name
		}
	}
	m.indexPacks()
	if !st.Scope.Mirrored() {
		return m
	}
	var dirs []string
	for _, a := range st.Settings.Agents.All() {
		dirs = append(dirs, st.Scope.Site().Folders(a)...)
	}
	for _, dir := range st.Recorded.Folders {
		dirs = append(dirs, st.Area.Long(dir))
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	listings := make([]map[string]fs.DirEntry, len(dirs))
	parallel.Each(len(dirs), func(i int) { dirs[i], listings[i] = m.read(dirs[i]) })
	for i, listing := range listings {
		if listing != nil {
			m.listings[dirs[i]] = listing
		}
	}
	return m
}

// read returns a folder free of links, and its entries by folded name. They are nil for a folder that is missing,
// unreadable or out of bounds. If such a one is wanted, writing to it says why not.
func (m *Mirrors) read(dir string) (string, map[string]fs.DirEntry) {
	entries, err := m.store.FS().ReadDir(dir)
	if err != nil && (errors.Is(err, syscall.ENOTDIR) || !errors.Is(err, fs.ErrNotExist)) { // a link's placeholder may be on the way
		if place, unresolved := m.store.Area.Resolve(dir); unresolved == nil {
			entries, err = m.store.FS().ReadDir(place)
		}
	}
	if err != nil {
		return "", nil
	}
	dir, err = m.store.Area.Resolve(dir)
	if err != nil || dir == m.store.Dir {
		return "", nil
	}
	listing := make(map[string]fs.DirEntry, len(entries))
	for _, e := range entries {
		listing[tree.Fold(e.Name())] = e
	}
	return dir, listing
}

// Folders returns the fewest folders that reach the given agents, or for nil the default ones. Their paths are free of links.
func (m *Mirrors) Folders(names []string) ([]agent.Folder, error) {
	names = OrDefault(names)
	key := strings.Join(names, "\x00")
	if folders, ok := m.covers[key]; ok || !m.store.Scope.Mirrored() {
		return folders, nil
	}
	agents, err := m.store.Settings.Named(names)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.store.Scope.Show(m.store.Scope.Manifest()), err)
	}
	cover, err := m.store.Scope.Site().Cover(agents)
	if err != nil {
		return nil, err
	}
	byPath := map[string]agent.Folder{} // people link one agent's folder to another's, or to the store
	for _, f := range cover {
		path, err := m.store.Area.Resolve(f.Path)
		if err != nil {
			return nil, err
		}
		if file, _ := m.store.Area.Placeholder(f.Path); file != "" && m.store.Area.Confined {
			m.placeholders = manifest.Union(m.placeholders, []string{m.store.Scope.Show(file)})
		}
		if same := byPath[path]; path != m.store.Dir {
			byPath[path] = agent.Folder{
				Path: path, Copy: f.Copy || same.Copy, Agents: append(same.Agents, f.Agents...),
				Deep: f.Deep || same.Deep, Variants: slices.Concat(same.Variants, f.Variants),
			}
		}
	}
	m.covers[key] = slices.SortedFunc(maps.Values(byPath), func(a, b agent.Folder) int { return cmp.Compare(a.Path, b.Path) })
	return m.covers[key], nil
}

// Placeholders names the links to agents' folders, among those asked for, that git has checked out as files.
func (m *Mirrors) Placeholders() []string { return m.placeholders }

// wanted returns the folders in which a skill with these settings is mirrored.
func (m *Mirrors) wanted(settings manifest.Skill) ([]agent.Folder, error) {
	if settings.Load == manifest.OnDemand || settings.Load == manifest.Off {
		return nil, nil
	}
	return m.Folders(m.plainAgents(settings))
}

// Claim reserves the name under which agents see a skill. Two skills can differ in the store,
// as "My Notes" and "my-notes" do, and still be one to an agent.
func (m *Mirrors) Claim(name string) error {
	shown := m.shown(name)
	if owner := cmp.Or(m.owners[shown], name); owner != name && m.key(owner) != owner {
		return m.clash(owner, name)
	} else if owner != name {
		return problem.With(fmt.Errorf("agents would see both %q and %q as %s", owner, name, shown), "give one of them another name")
	}
	m.owners[shown] = name
	return nil
}

// Clashes returns the other skills of its name that a skill's agents find, and may prefer.
func (m *Mirrors) Clashes(name string, settings manifest.Skill) ([]agent.Clash, error) {
	folders, err := m.wanted(settings)
	if err != nil || len(folders) == 0 {
		return nil, err
	}
	key := strings.Join(settings.Agents, "\x00")
	if _, known := m.rivals[key]; !known {
		rivals, err := m.rivalsOf(folders)
		if err != nil {
			return nil, err
		}
		m.rivals[key] = slices.DeleteFunc(rivals, func(c agent.Clash) bool { return !m.store.FS().Exists(c.Path) })
	}
	clashes := m.rivals[key].Named(m.store.FS(), slug.Portable(name))
	for i, c := range clashes {
		clashes[i].Path = m.store.Scope.Show(c.Path)
	}
	return clashes, nil
}

func (m *Mirrors) rivalsOf(folders []agent.Folder) (agent.Rivals, error) {
	var readers []string
	for _, f := range folders {
		readers = manifest.Union(readers, f.Agents)
	}
	agents, err := m.store.Settings.Named(readers)
	var rivals agent.Rivals
	for _, a := range agents {
		rivals = append(rivals, m.store.Scope.Site().Rivals(a, folders)...)
	}
	return rivals, err
}

// Strays returns the operations that remove the links and copies that mirror none of the given skills,
// and the translations of packs that are not among them.
func (m *Mirrors) Strays(names []string) []txn.Op {
	known := m.shownNames(names)
	strays := m.strayTranslations(names)
	for dir, listing := range m.listings {
		for _, e := range listing {
			if known[e.Name()] {
				continue
			}
			if e.IsDir() {
				if op, stray := m.strayCopy(dir, e.Name()); stray {
					strays = append(strays, op)
				}
				continue
			}
			if s, err := m.look(filepath.Join(dir, e.Name())); err == nil && s.ours {
				strays = append(strays, txn.Op{Path: s.path, Was: s.content, Reproducible: txn.Always})
			}
		}
	}
	slices.SortFunc(strays, func(a, b txn.Op) int { return cmp.Compare(a.Path, b.Path) })
	return strays
}
