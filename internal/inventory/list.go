package inventory

import (
	"context"
	"errors"
	"iter"

	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/parallel/progress"
	"github.com/metier/metier/internal/policy"
	"github.com/metier/metier/internal/tree"
)

// Listing is what a view holds. Each list is sorted by name.
type Listing struct {
	Skills     []Skill // each name's winner
	Unreadable []Skill // those that would have won, the denied ones too, each with its Err
	Drafts     []Skill // in a store, but hidden by their status
	Missing    []Skill // declared in a manifest, but not in its store
}

// List returns each name's winner, without Parsed or Trust. It parses only the files that have changed since a listing
// last read them, and reads no file of a skill but its SKILL.md.
func (v *View) List(ctx context.Context) (Listing, error) {
	v.Warm()
	names := v.names().sorted
	winners, absent := make([]Skill, len(names)), make([][]Skill, len(names))
	progress.Each(ctx, "Reading the skills", len(names), func(i int) {
		if ctx.Err() != nil {
			return
		}
		for candidate := range v.candidates(names[i]) {
			switch s, ok := v.define(candidate, v.cached); {
			case !ok:
			case s.Absent():
				absent[i] = append(absent[i], s)
			default:
				winners[i] = s
				return
			}
		}
	})
	v.saveCaches()
	if err := ctx.Err(); err != nil {
		return Listing{}, err
	}
	l := Listing{Skills: winners[:0]}
	for i := range names {
		for j := range absent[i] {
			l.add(&absent[i][j])
		}
		if winners[i].store != nil {
			l.add(&winners[i])
		}
	}
	markSuperseded(l.Skills)
	return l, nil
}

// Warm does side by side what List and Successor must have done first. A caller who will need either may call it early.
func (v *View) Warm() {
	parallel.Do(func() { v.names() }, func() {
		for _, st := range v.stores {
			if len(st.Folders) > 0 {
				v.caches[st]()
				st.Denials()
			}
		}
	})
}

func (l *Listing) add(s *Skill) {
	switch {
	case s.Err == nil:
		l.Skills = append(l.Skills, *s)
	case errors.Is(s.Err, errMissing):
		l.Missing = append(l.Missing, *s)
	case errors.Is(s.Err, errDraft):
		l.Drafts = append(l.Drafts, *s)
	default:
		l.Unreadable = append(l.Unreadable, *s)
	}
}

// Definitions returns what Resolve would for every name, sorted by name and without Parsed. It trusts no cache.
func (v *View) Definitions(ctx context.Context) ([][]Skill, error) {
	defer progress.Start(ctx, "Reading the skills", 0).End()
	var all [][]Skill
	for _, n := range v.names().sorted {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		defined := v.defineAll(v.candidates(n))
		for i := range defined {
			defined[i].Parsed = nil
		}
		if len(defined) > 0 {
			all = append(all, defined)
		}
	}
	return all, nil
}

// define reads a candidate. ok is false for a folder of an agent's that proves to be no external skill.
func (v *View) define(candidate Skill, read func(Skill) Skill) (s Skill, ok bool) {
	if candidate.Scope != External {
		return read(candidate), true
	}
	if _, copied := v.CopyOf(candidate.Path); copied {
		return Skill{}, false
	}
	s = read(candidate)
	return s, !s.Absent() || policy.IsDenied(s.Err)
}

// defineAll reads the candidates for one name. Those without a SKILL.md go last.
func (v *View) defineAll(candidates iter.Seq[Skill]) []Skill {
	var present, absent []Skill
	for s := range candidates {
		switch s, ok := v.define(s, Skill.Reread); {
		case !ok:
		case s.Absent():
			absent = append(absent, s)
		default:
			present = append(present, s)
		}
	}
	return append(present, absent...)
}

// Shadowed returns, unread, the definitions that one of a listing's skills hides.
func (v *View) Shadowed(winner Skill) (hidden []Skill) {
	locate := func(s Skill) Skill {
		if s.Err == nil {
			s.file, s.Err = s.findFile(s.store.FS())
		}
		return s
	}
	passed := false
	for s := range v.candidates(v.names().byFolded[tree.Fold(winner.Name)]) {
		if !passed {
			passed = s.Path == winner.Path
		} else if s, ok := v.define(s, locate); ok && !s.Absent() {
			hidden = append(hidden, s)
		}
	}
	return hidden
}

// External returns the skills in agents' folders that no store accounts for, whether or not a stored one hides them.
func (v *View) External(ctx context.Context) ([]Skill, error) {
	var skills []Skill
	for _, candidate := range v.external() {
		if s, ok := v.define(candidate, Skill.Reread); ok {
			skills = append(skills, s)
		}
	}
	return skills, ctx.Err()
}
