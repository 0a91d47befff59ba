// Package inventory is the one way to read skills: it finds them across the scopes and the agents' own folders,
// resolves their names and lists them. Every list, page and tool is a projection of its [Record].
// It writes nothing but its cache, except to roll back an interrupted change.
package inventory

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/parallel/progress"
	"github.com/metier/metier/internal/plan/mirror"
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/tree"
)

// External stands in place of a scope for a skill that metier did not write, in an agent's folder.
const External scope.Kind = "external"

// View is the scopes as they stood when it was opened; open another to see later changes.
// Skills' files are read when asked for. It is safe for concurrent use.
type View struct {
	stores []*store.Store // narrowest first
	stored []Skill        // by scope, unread
	only   scope.Selector

	agentEntries func() []agentEntry
	names        func() nameIndex
	storedPaths  func() map[string]int      // the first place in stored of each path
	shownAs      func() map[string][]*Skill // the stored skills, by the name that agents see
	caches       map[*store.Store]func() *skillCache

	mu      sync.Mutex
	mirrors map[*store.Store]*mirror.Mirrors
}

// Open looks at the scopes that only admits or, for "", at every scope and the agents' folders.
// notify, which may be nil, hears of a wait for another process and of a rollback.
func Open(ctx context.Context, env scope.Env, only scope.Selector, notify func(string)) (*View, error) {
	defer progress.Start(ctx, "Reading the skills", 0).End()
	scopes, _, err := Options{Only: only, Notify: notify}.Settle(ctx, env)
	if err != nil {
		return nil, err
	}
	return FromScopes(scopes, only)
}

// Views opens views for one command, each only once.
type Views struct {
	env    scope.Env
	notify func(string)
	opened map[scope.Selector]*View
}

// NewViews takes what Open does.
func NewViews(env scope.Env, notify func(string)) Views {
	return Views{env, notify, map[scope.Selector]*View{}}
}

// Of is Open, or returns the view that it has given before.
func (vs Views) Of(ctx context.Context, only scope.Selector) (view *View, err error) {
	if vs.opened[only] == nil {
		vs.opened[only], err = Open(ctx, vs.env, only, vs.notify)
	}
	return vs.opened[only], err
}

// FromScopes is Open for a caller who has settled the scopes itself.
func FromScopes(scopes []scope.Scope, only scope.Selector) (*View, error) {
	scopes = slices.DeleteFunc(slices.Clone(scopes), func(s scope.Scope) bool { return !only.Admits(s) })
	stores, failures := make([]*store.Store, len(scopes)), make([]error, len(scopes))
	parallel.Each(len(scopes), func(i int) { stores[i], failures[i] = store.Open(scopes[i]) })
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	v := FromStores(stores...)
	v.only = only
	return v, nil
}

// FromStores returns a view of stores that are already open, narrowest first, and of their agents' folders.
func FromStores(stores ...*store.Store) *View {
	v := &View{stores: stores, mirrors: map[*store.Store]*mirror.Mirrors{}}
	v.agentEntries, v.names = sync.OnceValue(v.listAgentFolders), sync.OnceValue(v.indexNames)
	v.storedPaths, v.shownAs = sync.OnceValue(v.indexPaths), sync.OnceValue(v.indexShown)
	v.caches = map[*store.Store]func() *skillCache{}
	total := 0
	for _, st := range stores {
		v.caches[st] = sync.OnceValue(func() *skillCache { return openCache(st) })
		total += len(st.Folders)
	}
	v.stored = make([]Skill, 0, total)
	for _, st := range stores {
		v.stored = appendStored(v.stored, st)
	}
	return v
}

// Stores returns the view's scopes, narrowest first.
func (v *View) Stores() []*store.Store { return v.stores }

// Limits returns the limits of the narrowest scope.
func (v *View) Limits() tree.Limits { return v.stores[0].Settings.Limits }
