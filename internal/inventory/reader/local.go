package reader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/metier/metier/internal/inventory"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope"
)

// Local reads the skills on this machine. It holds no state, so each call sees them as they are then.
type Local struct {
	Dir    string // absolute; the folder whose project and directory scopes apply
	Getenv func(string) string
	Probe  Probe        // may be nil
	Notify func(string) // may be nil
}

func (r *Local) Env() (scope.Env, error) { return scope.Locate(r.Dir, r.Getenv) }

func (r *Local) Scopes() ([]scope.Scope, error) {
	env, err := r.Env()
	if err != nil {
		return nil, err
	}
	return env.Scopes()
}

// View opens one scope, or for "" and External all of them.
func (r *Local) View(ctx context.Context, only Scope) (*inventory.View, error) {
	env, err := r.Env()
	if err != nil {
		return nil, err
	}
	if only == External {
		only = ""
	}
	selector, err := scope.ParseSelector(string(only))
	if err == nil && selector != "" {
		_, err = env.Target(selector)
	}
	if err != nil {
		return nil, problem.Refuse(problem.ErrInvalid, "", err)
	}
	return inventory.Open(ctx, env, selector, r.Notify)
}

// List implements [Reader]. For the scope External it returns the external skills that no store's skill hides.
func (r *Local) List(ctx context.Context, q ListQuery) (Listing, error) {
	view, err := r.View(ctx, q.Scope)
	if err != nil {
		return Listing{}, err
	}
	found, err := view.List(ctx)
	if err != nil {
		return Listing{}, err
	}
	var l Listing
	uses := inventory.Uses{}
	for _, s := range slices.Concat(found.Skills, found.Unreadable, found.Missing) {
		switch {
		case q.Scope == External && s.Scope != inventory.External:
		case s.Err != nil:
			l.Diagnostics = append(l.Diagnostics, Diagnostic{s.Name, Scope(s.Scope), s.Err.Error()})
		default:
			l.Skills = append(l.Skills, summaryOf(s, uses.Of(s)))
		}
	}
	if q.Freshness {
		for i, s := range l.Skills {
			if d, _, err := define(ctx, view, Query{Name: s.Name}); err == nil { // one that has just gone has no freshness
				l.Skills[i].Freshness = CheckFreshness(ctx, r.Probe, d.Full(uses.Of(d.Skill)))
			}
		}
	}
	return l, ctx.Err()
}

// Get implements [Reader].
func (r *Local) Get(ctx context.Context, q Query) (Skill, error) {
	view, d, others, err := r.Find(ctx, q)
	if err != nil {
		return Skill{}, err
	}
	d.SupersededBy, err = view.Successor(ctx, d.Skill)
	if err != nil {
		return Skill{}, err
	}
	uses := inventory.Uses{}
	s := d.Full(uses.Of(d.Skill))
	for _, other := range others {
		s.Others = append(s.Others, summaryOf(other, uses.Of(other)))
	}
	if q.Freshness {
		s.Freshness = CheckFreshness(ctx, r.Probe, s)
	}
	return s, nil
}

// Resolve implements [Reader].
func (r *Local) Resolve(ctx context.Context, name string) ([]Summary, error) {
	s, err := r.Get(ctx, Query{Name: name})
	if err != nil {
		return nil, err
	}
	return append([]Summary{s.Summary}, s.Others...), nil
}

// Read implements [Reader].
func (r *Local) Read(ctx context.Context, q Query, path string) (File, error) {
	release, err := r.Hold(ctx)
	if err != nil {
		return File{}, err
	}
	defer release()
	view, err := r.View(ctx, "")
	if err != nil {
		return File{}, err
	}
	d, _, err := define(ctx, view, q)
	if err != nil {
		return File{}, err
	}
	return d.read(ctx, path)
}

// Hold keeps writers out of every scope, so that a skill's body, files and revision are of one moment.
func (r *Local) Hold(ctx context.Context) (release func(), err error) {
	scopes, err := r.Scopes()
	var held []func()
	release = func() {
		for _, done := range held {
			done()
		}
	}
	for _, s := range scopes {
		done, err := s.Area(r.Notify).Hold(ctx)
		if err != nil {
			release()
			return nil, err
		}
		held = append(held, done)
	}
	return release, err
}

func (r *Local) Find(ctx context.Context, q Query) (*inventory.View, Definition, []inventory.Skill, error) {
	release, err := r.Hold(ctx)
	if err != nil {
		return nil, Definition{}, nil, err
	}
	defer release()
	view, err := r.View(ctx, "")
	if err != nil {
		return nil, Definition{}, nil, err
	}
	view.Warm() // callers go on to ask for the skill's successor
	d, others, err := define(ctx, view, q)
	return view, d, others, err
}

// define reads the definition that a query names, and returns the name's other readable ones.
func define(ctx context.Context, view *inventory.View, q Query) (Definition, []inventory.Skill, error) {
	s, others, err := Pick(ctx, view, q)
	if err != nil {
		return Definition{}, nil, err
	}
	files, err := s.Tree()
	if err != nil {
		return Definition{}, nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	return Definition{s, files}, others, nil
}

func Pick(ctx context.Context, view *inventory.View, q Query) (inventory.Skill, []inventory.Skill, error) {
	for _, part := range strings.SplitN(q.Name, ":", 2) { // pack:skill
		if err := CheckName(part); err != nil {
			return inventory.Skill{}, nil, err
		}
	}
	all, err := view.Resolve(ctx, q.Name)
	if err != nil && !errors.Is(err, inventory.ErrUnknown) {
		return inventory.Skill{}, nil, err
	}
	i := slices.IndexFunc(all, func(s inventory.Skill) bool { return Admits(q.Scope, s) })
	switch {
	case i < 0 && len(all) > 0:
		return inventory.Skill{}, nil, problem.Refusef(problem.ErrNotFound, q.Name, "", "there is no skill %q in the %s scope", q.Name, q.Scope)
	case i < 0:
		if err := view.Inactive(q.Name, Selector(q.Scope)); err != nil {
			return inventory.Skill{}, nil, problem.Refuse(problem.ErrNotFound, q.Name, err)
		}
		l, _ := view.List(ctx) // it only serves the hint
		return inventory.Skill{}, nil, NotFound("skill", q.Name, inventory.NamesOf(l.Skills))
	case all[i].Absent():
		return inventory.Skill{}, nil, problem.Refuse(problem.ErrNotFound, q.Name, all[i].Err)
	case all[i].Err != nil:
		return inventory.Skill{}, nil, problem.Refuse(problem.ErrInvalid, q.Name, all[i].Err)
	}
	s := all[i]
	return s, slices.DeleteFunc(slices.Delete(all, i, i+1), func(s inventory.Skill) bool { return s.Err != nil }), nil
}
