package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/metier/metier/internal/agent/mcp"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/tree"
)

// ownServers owns the servers that the user declares.
const ownServers = manifest.FileName

func ownerOf(key string) string {
	if name, ok := manifest.PackName(key); ok {
		return "pack " + name
	}
	return "skill " + key
}

// serverSet is the MCP servers that a change leaves a scope with.
type serverSet struct {
	servers map[string][]server // by name
	all     bool                // the change bears on every one
	touched map[string]bool     // else on these owners'
	unknown map[string]bool     // owners whose servers cannot be told
}

// SetServer declares a server of the user's own, or for nil removes it.
func (p *Plan) SetServer(name string, table *mcp.Server) error {
	if table != nil {
		s, err := p.ownServer(name, *table)
		if err != nil {
			return err
		}
		if secrets := s.literalSecrets(); len(secrets) > 0 && p.Store.Scope.Shared() {
			p.Notef("the value of %s goes into files that you commit; write '${NAME}' in its place, and agents read that variable", strings.Join(secrets, ", "))
		}
	}
	p.ownServers[name], p.declare = table, true
	return nil
}

// AllServers makes the plan look at every MCP server, whichever skills it opens.
func (p *Plan) AllServers() { p.allServers = true }

// editServers adds the edits of the user's own servers to the batch, and returns the tables that they leave.
func (p *Plan) editServers(b *batch) map[string]mcp.Server {
	tables := map[string]mcp.Server{}
	maps.Copy(tables, p.Store.Declared.Servers)
	for _, name := range slices.Sorted(maps.Keys(p.ownServers)) {
		var from *mcp.Server
		if was, ok := tables[name]; ok {
			from = &was
		}
		to := p.ownServers[name]
		b.edits = append(b.edits, manifest.ServerChanges(name, from, to)...)
		delete(tables, name)
		if to != nil {
			tables[name] = *to
		}
	}
	return tables
}

// collectServers reads only what may declare a server: the lock says which installed skills do.
// written gives the owners of the servers that agents have.
func (p *Plan) collectServers(b *batch, r *Report, written map[string]string) serverSet {
	st := p.Store
	c := serverSet{servers: map[string][]server{}, touched: map[string]bool{}, unknown: map[string]bool{}}
	c.all = p.whole || p.allServers || !slices.Equal(p.Agents, st.Declared.Agents)

	tables := p.editServers(b)
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		s, err := p.ownServer(name, tables[name])
		s.concerned, s.faulty = p.whole || p.ownServers[name] != nil, err != nil
		c.servers[name] = []server{s}
		if err != nil && (p.whole || p.allServers) {
			r.complain("MCP server "+name, fmt.Errorf("%s: %w", st.Scope.Show(st.Scope.Manifest()), err))
		}
	}

	owners := slices.Collect(maps.Values(written))
	keys := b.keys(slices.Collect(maps.Keys(b.landed)), st.Packs)
	// A name that the change gives up goes to whoever else declares it, so all of them must be heard.
	vacates := len(p.ownServers) > 0 || slices.ContainsFunc(keys, func(key string) bool { return b.landed[key] && slices.Contains(owners, ownerOf(key)) })
	for _, key := range keys {
		owner, opened := ownerOf(key), p.skills[key]
		c.touched[owner] = b.landed[key]
		locked, installed := b.lock.Lookup(key)
		pristine := installed && locked.Digest != "" && (!b.landed[key] || opened.Files.Is(locked.Expected()))
		switch {
		case locked.MCP, slices.Contains(owners, owner):
		case pristine && !manifest.IsPack(key), !c.all && !vacates && !b.landed[key]:
			continue
		}
		servers, err := p.serversOf(key, b)
		if len(servers) > 0 && !installed && !slices.Contains(owners, owner) {
			if withheld, failed := p.withheld(key, "its MCP server"); withheld || failed != nil {
				servers, err = nil, failed
			}
		}
		c.unknown[owner] = err != nil || opened != nil && !b.landed[key]
		if errors.Is(err, mcp.ErrHosts) && b.landed[key] && opened.Replaced() {
			r.complain(key, err)
		} else if errors.Is(err, errServer) && (c.all || b.landed[key]) {
			p.Notef("%s: %v", key, err)
		}
		for _, s := range servers {
			s.concerned = p.whole || b.landed[key] && !opened.bystander
			s.faulty = opened != nil && !b.landed[key]
			c.servers[s.Name] = append(c.servers[s.Name], s)
		}
	}
	for _, key := range st.Awaited() {
		if !b.landed[key] && !st.Declared.Skills[key].Disabled() {
			c.unknown[ownerOf(key)] = true
		}
	}
	return c
}

// serversOf returns the servers of a skill or a pack as the change leaves it: none if it is gone, off or a draft.
func (p *Plan) serversOf(key string, b *batch) ([]server, error) {
	st := p.Store
	settings, own := p.standing(key), st.Own(key)
	var files tree.Tree
	var err error
	if s := p.skills[key]; b.landed[key] {
		settings, own, files = s.Settings(), s.Declared.Source == "" && s.Locked == nil, s.Files
	} else if !settings.Disabled() {
		files, err = storedFiles(p.Store, key, settings)
	}
	switch _, locked := b.lock[key]; {
	case settings.Disabled(), err == nil && files == nil && !locked:
		return nil, nil
	case err != nil:
		return nil, err
	case files == nil:
		return nil, errors.New("it is not installed")
	case manifest.IsPack(key):
		return p.packServers(key, settings, files)
	case !mentionsServer(files):
		return nil, nil
	}
	parsed, err := st.Parse(key, files)
	if err != nil || store.Status(parsed, own) == store.Draft {
		return nil, err
	}
	return p.skillServers(key, settings, files, parsed)
}

// storedFiles reads what the store holds of an entry that the change leaves alone. A skill needs only its SKILL.md.
func storedFiles(st *store.Store, key string, settings manifest.Skill) (files tree.Tree, err error) {
	dir := st.Path(key)
	if info, err := st.FS().Lstat(dir); err == nil && !info.IsDir() {
		if dir, err = store.Follow(st.Scope, settings, dir); err != nil {
			return nil, err
		}
	}
	if !manifest.IsPack(key) {
		files, err = st.SkillFileOnly(dir)
		if err != nil || !mentionsServer(files) {
			return files, err
		}
	}
	return st.Files(key, dir)
}

// mentionsServer spares most skills the parser. It leaves a file that cannot be read for the parser to explain.
func mentionsServer(files tree.Tree) bool {
	f, ok := store.SkillFile(files)
	if !ok || f.Size > 1<<20 {
		return ok
	}
	text, err := f.Text()
	return err != nil || strings.Contains(text, "mcp") || strings.IndexByte(text, 0) >= 0 // UTF-16 has zeros
}
