package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/merge"
)

// landProfiles gives the plan the tables and lock entries of the profiles that were read. A profile's policy lands even
// if all its skills are refused. st is the scope as it stood when they were asked.
func (d *downloader) landProfiles(st *store.Store, p *plan.Plan) error {
	if len(d.profiles) == 0 {
		return nil
	}
	if !p.Store.Profiles.Equal(st.Profiles) || len(p.Store.Declared.ProfileChanges(st.Declared.Profiles)) > 0 {
		return problem.With(errors.New("another command changed the profiles meanwhile"), "run the command again")
	}
	for _, pr := range d.profiles {
		switch {
		case pr.Err != nil:
			p.RefuseProfile(pr.name, pr.Err)
		case pr.leaves():
			p.DropProfile(pr.name)
		default:
			p.SetProfile(pr.name, pr.table, pr.locked)
			pr.note(st, p)
		}
	}
	return nil
}

// leaveProfiles puts the removal of some profiles into a plan, with all that only they give.
func (d *downloader) leaveProfiles(ctx context.Context, st *store.Store, p *plan.Plan, downloads []*Download) error {
	if err := d.landProfiles(st, p); err != nil {
		return err
	}
	for _, dl := range downloads {
		s := p.Open(dl.Name)
		switch err := checkUnmoved(st, p, s); {
		case err != nil:
			return err
		case dl.move.gift == nil:
			s.Refuse(withdraw(p, s, dl.move, Force))
		default:
			s.Locked = new(dl.Locked())
			s.Inherit()
		}
	}
	return ctx.Err()
}

// note tells the user what is new in a profile, beside its skills.
func (pr *profile) note(st *store.Store, p *plan.Plan) {
	if !pr.changed && p.Intent() != plan.Add {
		return
	}
	var notes []string
	if pr.movedRef != "" {
		notes = append(notes, RefNote+pr.movedRef)
	}
	if have := st.Profiles.Of(pr.name); len(have) == 0 && !have.SamePolicies(pr.locked) {
		notes = append(notes, "its policy holds here too; "+st.Scope.Command("policy show")+" shows it")
	} else if !have.SamePolicies(pr.locked) {
		notes = append(notes, "its policy has changed; "+st.Scope.Command("policy show")+" shows it")
	}
	for _, note := range append(notes, pr.remarks...) {
		p.Notef("%s: %s", pr.Name, note)
	}
}

// follow brings a skill to what its profiles have. named says that the user asked for this very skill.
func (d *downloader) follow(ctx context.Context, p *plan.Plan, s *plan.Skill, dl *Download, how OnConflict, named bool) error {
	m := dl.move
	switch pinned := s.Pinned(); {
	case dl.Err != nil:
		return dl.Err
	case m.gift == nil:
		return withdraw(p, s, m, how)
	case s.Stuck != nil:
		return s.Stuck
	case dl.Files != nil && pinned != nil && s.Locked != nil && named:
		return pinned
	case dl.Files != nil && pinned != nil && s.Locked != nil:
		s.Notef("it is pinned, so its update is held back")
		s.Inherit()
		return nil
	}
	for _, waiver := range newWaivers(p.Store.Locked.Get(s.Name), dl.Locked()) {
		s.Notef("%s", waiver)
	}
	if dl.Files != nil {
		return d.raise(ctx, p, s, dl, how)
	}
	s.Locked = new(dl.Locked())
	s.Inherit()
	if !named && how == Force {
		how = Stop // forcing one update through must not cost the edits of skills that have none
	}
	return d.reinstall(ctx, p, s, how)
}

// newWaivers says what the profiles waive for a skill in one entry, and did not in an earlier one.
func newWaivers(was, now manifest.Locked) []string {
	var said []string
	for name, given := range now.Profiles {
		fresh := slices.DeleteFunc(slices.Clone(given.Allow), func(waiver string) bool { return slices.Contains(was.Profiles[name].Allow, waiver) })
		if len(fresh) > 0 {
			said = append(said, fmt.Sprintf("the profile %s waives %s", name, names(fresh)))
		}
	}
	slices.Sort(said)
	return said
}

// raise is advance for a profile's version. The scope's own patch and the user's edits are carried onto that.
func (d *downloader) raise(ctx context.Context, p *plan.Plan, s *plan.Skill, dl *Download, how OnConflict) error {
	m, was := dl.move, p.Store.Locked.Get(s.Name)
	ownPatch := s.Locked != nil && was.Patched != was.ProfilePatched()
	if s.Locked != nil && (ownPatch || d.beyond) {
		m.old, m.oldErr = d.givenFiles(ctx, p, s)
	}
	base, err := d.baseOf(ctx, p, s, how)
	if err != nil {
		return err
	}
	files := m.files.WithExecutables(dl.Locked().Executables)
	if ownPatch && m.oldErr != nil {
		return m.oldErr
	} else if ownPatch {
		if files, err = d.mergePatch(ctx, p, s, m.old, files, how); err != nil {
			return err
		}
	}
	noteRelicensing(p, s, dl.Locked(), files)
	s.Locked = new(dl.Locked())
	if was.Patched != "" || files.Digest() != dl.Locked().Digest {
		if err := setPatch(ctx, p, s, dl.Locked(), dl.Files, files); err != nil {
			return err
		}
	}
	s.SetProfilePatch(m.patch)
	s.Inherit()
	dl.noteWarnings(s)
	if s.New() && len(dl.Locked().Permissions) > 0 {
		s.Notef("to run, it asks for the permissions %s", names(dl.Locked().Permissions))
	}
	return land(ctx, p, s, base, files, how)
}

// givenFiles returns the locked files of a skill as its profiles gave them: with their patch, and without the scope's.
func (d *downloader) givenFiles(ctx context.Context, p *plan.Plan, s *plan.Skill) (tree.Tree, error) {
	if s.Locked.Patched == s.Locked.ProfilePatched() {
		return d.expected(ctx, p, s)
	}
	upstream, err := d.unpatched(ctx, p, s)
	if err != nil || s.Locked.ProfilePatched() == "" {
		return upstream, err
	}
	patch, err := p.Store.ProfilePatch(s.Name)
	if err != nil {
		return nil, err
	}
	files, err := merge.Apply(ctx, upstream, patch.Data)
	if err != nil || files.Digest() != s.Locked.ProfilePatched() {
		return nil, problem.With(fmt.Errorf("%s is missing, or is not the patch that its profile gave", p.Store.Scope.Show(patch.Path)), "restore it with git")
	}
	return files, nil
}

// withdraw removes a skill that no profile gives any more. One that the scope cannot do without becomes its own choice.
func withdraw(p *plan.Plan, s *plan.Skill, m *move, how OnConflict) error {
	st := p.Store
	if s.Declared.Source == "" { // the manifest has dropped it by itself
		return drop(p, s, how)
	}
	needers := slices.DeleteFunc(st.Locked.NeededBy(s.Name), func(key string) bool {
		return len(st.Declared.ProfilesOf(key)) > 0 || st.Declared.Skills[key].NoDeps
	})
	const gone = "no profile gives it any more"
	switch {
	case s.Pinned() != nil:
		s.Adopt()
		s.Notef("%s, but it is pinned, so it stays with a table of its own", gone)
		return nil
	case len(needers) > 0:
		s.Adopt()
		s.Declared.Needed = true
		s.Notef("%s, but it is needed by %s, so it stays with a table of its own", gone, problem.Some(needers, 10))
		return nil
	case how != Force && s.Stuck != nil:
		return s.Stuck
	case how != Force && (!untouched(p, s) || s.Locked.Patched != s.Locked.ProfilePatched()):
		return problem.With(fmt.Errorf("the profile %s has withdrawn it, but you have edited it", m.asked[0].name),
			st.Scope.Command("remove "+s.Name)+" removes it; "+st.Scope.Command("add "+addressOf(*s.Locked, s.Name))+" keeps it as your own choice")
	}
	noteLosses(p, s)
	s.RemoveWithProfile()
	return nil
}

// addressOf returns the arguments of the add that takes a locked skill or pack from its source.
func addressOf(l manifest.Locked, key string) string {
	src, _ := l.Origin() // a lock holds only sound ones
	if manifest.IsPack(key) {
		return src.String() + " --pack"
	}
	return src.String()
}

// claim is checkSame for a skill that a profile may give, and that is the scope's own choice from now on.
func (a *addition) claim(s *plan.Skill, table manifest.Skill) error {
	if len(s.Givers()) == 0 {
		return a.checkSame(s, table)
	}
	if err := a.checkSame(s, table); err != nil {
		if !untouched(a.plan, s) || s.Locked.Patched != s.Locked.ProfilePatched() {
			return err
		}
		s.Declared, _ = a.plan.Store.Declared.Written(s.Name) // what the profile says is about another skill
	}
	s.Notef("your own choice now wins over the profile %s", strings.Join(s.Givers(), " and "))
	s.Adopt()
	return nil
}

// dropProfilePatch takes from a skill the patch that a profile gave it, where another skill is to have its name.
func dropProfilePatch(s *plan.Skill, next manifest.Locked) error {
	if s.Locked == nil || s.Locked.Patched == "" || s.Locked.Patched != s.Locked.ProfilePatched() {
		return nil
	}
	if have := s.Locked.Table(); sameRepository(have, next.Table()) && sameFolder(have, next.Table()) {
		return nil
	}
	s.Locked = nil
	return s.SetPatch(nil)
}

// reserve keeps the needs of other skills from taking the place of one that a profile gives.
func (b *bringer) reserve(s *plan.Skill) {
	if s.Locked == nil {
		delete(b.entries, s.Name)
		return
	}
	b.taken[s.Name] = needer{Skill: s, from: &catalog{}}
	b.note(s.Name, s.Locked)
}
