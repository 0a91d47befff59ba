package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/tree"
)

// profileStandings returns how each profile that was asked stands against its source.
func (d *downloader) profileStandings(st *store.Store, downloads []*Download) (all []Standing) {
	for _, pr := range d.profiles {
		locked, declared := st.Profiles[pr.name].Entry(), st.Declared.Profiles[pr.name].Table()
		s := Standing{Name: pr.Name, State: Current, Source: source.Redact(declared.Source), Locked: versionIn(st, pr.Name)}
		switch {
		case pr.Err != nil:
			s.State, s.Error, s.Next = Unknown, source.Redact(pr.Err.Error()), problem.Hint(pr.Err)
		case pr.changed:
			s.State = Changed
		case pr.newest.ref != "":
			s.State = Behind
		}
		if pr.Err == nil {
			s.Latest = versionOfProfile(pr.name, pr.after(st, downloads))
		}
		all = append(all, pr.withVersions(s, declared, locked))
	}
	return all
}

// standing is how a skill stands against its profiles.
func (m *move) standing(st *store.Store, dl *Download) Standing {
	locked, isLocked := st.Locked.Lookup(dl.Name)
	s := Standing{
		Name: dl.Name, State: Changed, Source: source.Redact(dl.Table.Source), Profile: m.asked[0].name,
		Locked: versionOf(locked), Latest: versionOf(dl.Locked()), Pinned: isLocked && st.Declared.Skills[dl.Name].Pinned,
	}
	switch {
	case dl.Err != nil:
		s.State, s.Error, s.Next = Unknown, source.Redact(dl.Err.Error()), problem.Hint(dl.Err)
	case m.gift == nil:
		s.State = Removed
	case !isLocked:
		s.State = Added
	case !m.changes:
		s.State = Current
	}
	s = dl.withVersions(s, dl.Table, locked)
	if s.State == Added {
		s.Wanted, _ = dl.nameVersions(dl.Locked(), dl.Locked())
		s.Newest = s.Wanted
	}
	return s
}

// lockedPart returns what a scope's lock holds because of one profile.
func lockedPart(st *store.Store, name string) manifest.LockFile {
	part := manifest.LockFile{Entries: maps.Clone(st.Locked), Profiles: st.Profiles.Of(name)}
	maps.DeleteFunc(part.Entries, func(key string, l *manifest.Locked) bool { return !slices.Contains(st.Declared.Givers(key, *l), name) })
	return part
}

// after is lockedPart once the profile has been followed, if nothing is refused.
func (pr *profile) after(st *store.Store, downloads []*Download) manifest.LockFile {
	part := lockedPart(st, pr.name)
	part.Profiles = pr.locked
	for _, dl := range downloads {
		if dl.move == nil || dl.Err != nil {
			continue
		}
		delete(part.Entries, dl.Name)
		if _, gives := dl.Locked().Profiles[pr.name]; gives {
			part.Entries[dl.Name] = new(dl.Locked())
		}
	}
	return part
}

// versionIn returns the locked version of a skill, a pack or a profile.
func versionIn(st *store.Store, key string) Version {
	if name, ok := manifest.ProfileName(key); ok {
		return versionOfProfile(name, lockedPart(st, name))
	}
	return versionOf(st.Locked.Get(key))
}

func versionOfProfile(name string, part manifest.LockFile) Version {
	return Version{Commit: part.Profiles[name].Commit, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(part.Text(nil)))}
}

// step returns the profile's update as files for a reviewer: its policies, and a line for each skill that it gives.
func (pr *profile) step(st *store.Store, downloads []*Download) Step {
	before, after := lockedPart(st, pr.name), pr.after(st, downloads)
	step := Step{Key: pr.Name, From: st.Profiles[pr.name].Entry(), To: pr.Locked(), Old: pr.asFiles(before), New: pr.asFiles(after)}
	for _, key := range slices.Sorted(maps.Keys(after.Entries)) {
		was, now := before.Entries.Get(key).Profiles[pr.name], after.Entries.Get(key).Profiles[pr.name]
		for _, waiver := range now.Allow {
			if !slices.Contains(was.Allow, waiver) {
				step.Powers = append(step.Powers, fmt.Sprintf("waiver %s for %s", waiver, key))
			}
		}
		if now.Load == manifest.Always && was.Load != manifest.Always {
			step.Powers = append(step.Powers, key+" in every conversation")
		}
	}
	return step
}

func (pr *profile) asFiles(part manifest.LockFile) tree.Tree {
	var files []tree.File
	for key, locked := range part.Profiles {
		if len(locked.Policy) > 0 {
			name := path.Join(strings.TrimPrefix(strings.TrimPrefix(key, pr.name), "/"), "policy.toml")
			files = append(files, tree.NewFile(name, []byte(strings.Join(locked.Policy, "\n")+"\n")))
		}
	}
	var lines []byte
	for _, key := range slices.Sorted(maps.Keys(part.Entries)) {
		g := gift{entry: part.Entries.Get(key), given: part.Entries.Get(key).Profiles[pr.name]}
		lines = fmt.Appendf(lines, "%s: %s\n", key, names(append([]string{g.describe()}, g.given.Words()...)))
	}
	if len(lines) > 0 {
		files = append(files, tree.NewFile("skills", lines))
	}
	return tree.New(files...)
}

// revision names a profile's update as stepRevision does a skill's.
func (pr *profile) revision(st *store.Store, downloads []*Download) string {
	both := slices.Concat(lockedPart(st, pr.name).Text(nil), pr.after(st, downloads).Text(nil))
	return fmt.Sprintf("sha256:%x", sha256.Sum256(both))
}

// showProfiles tells a watcher of the profiles that change.
func (d *downloader) showProfiles(ctx context.Context, st *store.Store, downloads []*Download, w Watcher) error {
	for _, pr := range d.profiles {
		if pr.Err == nil && pr.changed {
			if err := w.Step(ctx, pr.step(st, downloads)); err != nil {
				return err
			}
		}
	}
	return nil
}

// profileDeltas returns the steps of those profiles that the keys name, and the failure of any.
func (d *downloader) profileDeltas(ctx context.Context, st *store.Store, keys []string, downloads []*Download) (deltas []Delta) {
	for _, pr := range d.profiles {
		if pr.Err != nil {
			deltas = append(deltas, failedDelta(pr.Name, pr.Err))
		} else if pr.changed && slices.Contains(keys, pr.Name) {
			step := pr.step(st, downloads)
			if delta := compare(ctx, pr.Name, step.Old, step.New); len(delta.Files) > 0 || delta.Error != "" {
				deltas = append(deltas, delta)
			}
		}
	}
	return deltas
}

// previewProfiles plans the updates of the profiles among changed, and describes each there. It returns, by the key of
// each of their skills, the update that this is part of.
func (d *downloader) previewProfiles(
	ctx context.Context, st *store.Store, p *plan.Plan, b *bringer, downloads []*Download, changed map[string]*Pending,
) (map[string]*Pending, error) {
	if err := d.landProfiles(st, p); err != nil {
		return nil, err
	}
	partOf := map[string]*Pending{}
	for _, dl := range downloads {
		if dl.move != nil {
			s := p.Open(dl.Name)
			s.Refuse(d.update(ctx, st, p, s, dl, Update{}))
			b.reserve(s)
			for _, pr := range dl.move.asked {
				partOf[dl.Name] = cmp.Or(partOf[dl.Name], changed[pr.Name])
			}
		}
	}
	for _, pr := range d.profiles {
		if u := changed[pr.Name]; u != nil {
			if err := d.previewProfile(ctx, st, pr, downloads, u); err != nil {
				return nil, err
			}
			own := slices.DeleteFunc(slices.Clone(downloads), func(dl *Download) bool { return dl.move == nil || !slices.Contains(dl.move.asked, pr) })
			u.remember(p, &asked{step: pr.revision(st, downloads), scope: d.Scope, profile: pr}, own...)
		}
	}
	return partOf, nil
}

// previewProfile describes in u a profile's update with those of all its skills, since they land together.
func (d *downloader) previewProfile(ctx context.Context, st *store.Store, pr *profile, downloads []*Download, u *Pending) error {
	step := pr.step(st, downloads)
	u.Gains, u.Files, u.Diff = step.Powers, nil, ""
	add := func(key string, old, next tree.Tree) error {
		delta := compare(ctx, key, old, next)
		for _, f := range delta.Files {
			f.Path = path.Join(key, f.Path)
			u.Files = append(u.Files, f)
		}
		u.Diff += delta.Diff
		if delta.Error != "" {
			return errors.New(delta.Error)
		}
		return nil
	}
	err := add(pr.Name, step.Old, step.New)
	for _, dl := range downloads {
		if dl.move == nil || dl.Err != nil || dl.Files == nil || !slices.Contains(dl.move.asked, pr) {
			continue
		}
		present, _ := st.Files(dl.Name, st.Path(dl.Name)) // a skill that is missing declares no server
		for _, power := range gainOver(st, dl.Name, present, dl.Locked(), dl.move.files) {
			u.Gains = append(u.Gains, power+" in "+dl.Name)
		}
		err = cmp.Or(err, add(dl.Name, firstTree(dl.move.old, store.Proper(present)), dl.move.files))
	}
	return err
}

func firstTree(a, b tree.Tree) tree.Tree {
	if a != nil {
		return a
	}
	return b
}

// takeOutcome adds to a profile's update what the plan made of one of its skills. A refusal holds back only that one.
func (u *Pending) takeOutcome(o plan.Outcome) {
	clash, conflicts := errors.AsType[*clashError](o.Err)
	if conflicts { // Weigh has the ways out
		o.Error, o.Next = "", ""
	}
	for _, note := range append(slices.Clone(o.Notes), strings.TrimSuffix(o.Error+"; "+o.Next, "; ")) {
		if note != "" {
			u.Notes = append(u.Notes, o.Name+": "+note)
		}
	}
	if conflicts {
		for _, file := range clash.files {
			u.Conflicts = append(u.Conflicts, path.Join(o.Name, file))
		}
	}
}
