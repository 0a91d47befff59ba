package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/seal"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source/cache"
	"github.com/metier/metier/internal/text/fields"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/watch"
	"github.com/metier/metier/skill"
)

// skillCache keeps what parsing found in each SKILL.md of one scope, so that a listing parses only the files that have
// changed. It lies sealed in the user's cache folder. Where it cannot be read or written, the files are parsed again.
type skillCache struct {
	key    seal.Key // nil until the user's first change, and nothing is kept without it
	folder cache.Cache
	slot   cache.Key
	magic  string // names the scope and the program, so that no other cache can stand in for this one

	stored map[ID]cacheEntry // never changed once it is loaded
	mu     sync.Mutex
	added  map[ID]cacheEntry
}

func openCache(st *store.Store) *skillCache {
	s := st.Scope
	slot := s.Root
	if s.Kind == scope.Session { // sessions come and go, so they share one slot
		slot = string(s.Kind)
	}
	program, _ := os.Executable()
	c := &skillCache{
		folder: cache.Cache{Dir: s.Env.Cache},
		slot:   cache.NewKey("inventory", slot),
		magic:  fmt.Sprintf("metier inventory %q %d\n", s.Root, watch.Of(program)),
		added:  map[ID]cacheEntry{},
	}
	c.key, _ = seal.Load(s.Env.Global().Area(nil).KeyFile)
	if sections := c.key.Split(c.magic, c.folder.RecallSealed(c.slot)); len(sections) == 1 {
		c.stored = make(map[ID]cacheEntry, len(st.Folders))
		for rest := string(sections[0]); rest != ""; {
			var id ID
			var entry string
			for _, field := range []*string{&id.Name, &id.Path, &entry} {
				*field, rest, _ = fields.Cut(rest) // the seal vouches for its form
			}
			c.stored[id] = cacheEntry(entry)
		}
	}
	return c
}

// cached is Skill.Reread without Parsed. It costs one stat while the file is as it was.
func (v *View) cached(s Skill) Skill {
	if s.Err == nil {
		v.caches[s.store]().fill(&s)
	}
	return s.underPolicy()
}

func (c *skillCache) fill(s *Skill) {
	stamp := s.store.FS().Claim(s.Path + string(filepath.Separator) + skill.FileName)
	if s.fromEntry(c.stored[s.ID()], stamp) {
		s.file = skill.FileName
		return
	}
	read := s.parse(watch.Disk)
	switch {
	case read.Err != nil || read.file != skill.FileName: // more than the claimed file decides that
		read = s.parse(s.store.FS())
	case stamp != watch.Unsure && stamp != watch.Absent:
		entry := read.toEntry(stamp)
		read.fromEntry(entry, stamp) // so that the two share their text
		c.mu.Lock()
		c.added[s.ID()] = entry
		c.mu.Unlock()
	}
	*s, s.Parsed = read, nil // thousands of bodies are too much to hold
}

// saveCaches stores what has been parsed, even if the listing was cut short.
func (v *View) saveCaches() {
	for _, st := range v.stores {
		v.caches[st]().save(func(id ID) bool { return v.names().byFolded[tree.Fold(id.Name)] != nil })
	}
}

// save stores what fill has added, with what the cache held of the skills that may still be there.
func (c *skillCache) save(mayExist func(ID) bool) {
	const parseCost = 100 // parsing a file takes about as long as storing so many
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.key == nil || len(c.added)*parseCost <= len(c.stored) {
		return
	}
	var data []byte
	keep := func(id ID, entry cacheEntry) {
		for _, field := range []string{id.Name, id.Path, string(entry)} {
			data = fields.Append(data, field)
		}
	}
	for id, entry := range c.added {
		keep(id, entry)
	}
	for id, entry := range c.stored {
		if c.added[id] == "" && mayExist(id) {
			keep(id, entry)
		}
	}
	_ = c.folder.RememberSealed(c.slot, c.key.Join(c.magic, data)) // it only saves time
}
