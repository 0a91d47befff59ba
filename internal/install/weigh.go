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
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/merge"
)

// This file holds the user's side of a Pending update: it can change after the check, and a conflict costs one side something.

// asked is what a check learnt of one update. It holds no files: those are in the cache.
type asked struct {
	step    string      // the first part of its Revision
	scope   scope.Scope // under the policies that the update brings
	profile *profile    // nil for a single skill or pack
	parts   []askedPart
	along   []string // notes on its needs
}

// askedPart is one skill or pack of an update.
type askedPart struct {
	download Download
	table    manifest.Skill // when it was judged
}

func (a *asked) keys() []string {
	keys := make([]string, len(a.parts))
	for i, part := range a.parts {
		keys[i] = part.download.Name
	}
	return keys
}

// editsMark divides the two parts of a Pending's Revision.
const editsMark = "."

// editsRevision is the second part. It is "" if none of the entries has edits.
func editsRevision(p *plan.Plan, keys []string) string {
	var edits []string
	for _, key := range keys {
		if s := p.Open(key); isEdited(p, s) {
			edits = append(edits, key, s.Revision(), string(p.Store.Locked.Get(key).Patched))
		}
	}
	if len(edits) == 0 {
		return ""
	}
	return fmt.Sprintf("%s%x", editsMark, sha256.Sum256(fmt.Appendf(nil, "%q", edits)))
}

// isEdited goes by the files as the plan found them.
func isEdited(p *plan.Plan, s *plan.Skill) bool {
	st, files := p.Store, s.Found()
	locked := st.Locked.Get(s.Name)
	if locked.Patched != locked.ProfilePatched() {
		return true
	}
	return files != nil && st.Unedited(s.Name, files, st.Recorded.Skills[s.Name]) == nil && st.Unedited(s.Name, files, locked.Expected()) == nil
}

func (u *Pending) remember(p *plan.Plan, a *asked, downloads ...*Download) {
	for _, dl := range downloads {
		part := askedPart{*dl, p.Store.Declared.Skills[dl.Name]}
		if dl.Files != nil {
			part.download.Files, part.download.Shipped = tree.Tree{}, nil
		}
		a.parts = append(a.parts, part)
	}
	u.asked, u.Revision = a, a.step+editsRevision(p, a.keys())
}

func (u *Pending) bringsAlong(note string) {
	u.Notes = append(u.Notes, note)
	if u.asked != nil {
		u.asked.along = append(u.asked.along, note)
	}
}

// checkExpected fails unless the update is the one that was shown. st is the scope as it stood when the source was asked.
func (d *downloader) checkExpected(st *store.Store, p *plan.Plan, downloads []*Download, req Update) error {
	if req.Expect == "" {
		return nil
	}
	steps, keys := map[string]string{}, []string{}
	for _, pr := range d.profiles {
		if pr.Err == nil {
			steps[pr.Name] = pr.revision(st, downloads)
		}
	}
	for _, dl := range downloads {
		if keys = append(keys, dl.Name); dl.move == nil && dl.Err == nil {
			steps[dl.Name] = stepRevision(st.Locked.Get(dl.Name), dl.Locked())
		}
	}
	shownStep, _, _ := strings.Cut(req.Expect, editsMark)
	for name, step := range steps {
		switch now := step + editsRevision(p, keys); {
		case shownStep != step:
			return problem.With(&StaleError{Name: name, Revision: now}, "check for updates again, and read the new diff")
		case req.OnConflict != Stop && req.Expect != now:
			return staleEdits(name, now)
		}
	}
	return nil
}

func staleEdits(name, revision string) error {
	return problem.With(&StaleError{Name: name, Revision: revision, Edits: true}, "nothing was updated; look at them again, and decide anew")
}

// again returns the download of a check with its files, from the cache.
func (d *downloader) again(ctx context.Context, st *store.Store, dl Download) *Download {
	if dl.move != nil {
		dl.move = new(*dl.move) // following it writes there
	}
	if dl.Files == nil || dl.Err != nil {
		return &dl
	}
	cached := lockedDownload(dl.Name, dl.Locked())
	err := cmp.Or(d.get(ctx, st, []*Download{cached}), cached.Err)
	dl.Files, dl.Shipped = cached.Files, cached.Shipped
	if m := dl.move; m != nil && err == nil {
		if m.files = dl.Files; len(m.patch) > 0 {
			m.files, err = merge.Apply(ctx, dl.Files, m.patch)
		}
	}
	if err != nil || cached.Locked().Digest != dl.Locked().Digest {
		dl.Err = problem.With(errors.New("the version that the check found is no longer at hand"), "check for updates again")
	}
	return &dl
}

// replay makes a dry run of an update from the cache, on the edits that its Revision names. visit, which may be nil,
// is given each skill that has edits, and must call update.
func (in Installer) replay(ctx context.Context, u Pending, how OnConflict, visit visitor) (plan.Report, error) {
	in.Scope, in.DryRun, in.Offline = u.asked.scope, true, true
	d := downloader{Installer: in}
	defer d.close()
	req := Update{Names: []string{u.Name}, OnConflict: how}
	if u.asked.profile != nil {
		d.profiles = []*profile{u.asked.profile}
	}
	return d.runWith(ctx, d.installing(plan.Update, "update"), func(p *plan.Plan) error {
		if err := d.landProfiles(p.Store, p); err != nil {
			return err
		}
		if now := u.asked.step + editsRevision(p, u.asked.keys()); now != u.Revision {
			return staleEdits(u.Name, now)
		}
		for _, part := range u.asked.parts {
			s, dl, asked := p.Open(part.download.Name), d.again(ctx, p.Store, part.download), req
			if dl.move != nil {
				asked = dl.move.askedBy(req, req.Names, dl.Name)
			}
			update := func() { s.Refuse(d.update(ctx, p.Store, p, s, dl, asked)) }
			if visit == nil || !isEdited(p, s) {
				update()
			} else if err := visit(&d, p, s, dl, update); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

type visitor func(d *downloader, p *plan.Plan, s *plan.Skill, dl *Download, update func()) error

// errLooked ends a dry run that has only looked at its skills, so that nothing is planned or scanned for them.
var errLooked = errors.New("the skills were only looked at")

// judgeAgain renews those of the answers whose skills have been edited, or have other settings, since the check.
func (in Installer) judgeAgain(ctx context.Context, answers []Pending) error {
	if !slices.ContainsFunc(answers, func(u Pending) bool { return u.asked != nil }) {
		return nil
	}
	in.DryRun = true
	var outdated []*Pending
	_, err := in.run(ctx, "update", func(p *plan.Plan) error {
		for i, u := range answers {
			if u.asked == nil {
				continue
			}
			revision := u.asked.step + editsRevision(p, u.asked.keys())
			differs := func(part askedPart) bool {
				key := part.download.Name
				return p.Open(key).Stuck != nil || len(manifest.Changes(key, part.table, p.Store.Declared.Skills[key])) > 0
			}
			if revision != u.Revision || slices.ContainsFunc(u.asked.parts, differs) {
				answers[i].Revision, answers[i].Pinned = revision, p.Store.Declared.Skills[u.Name].Pinned
				outdated = append(outdated, &answers[i])
			}
		}
		return errLooked
	})
	if !errors.Is(err, errLooked) {
		return err
	}
	for _, u := range outdated {
		report, err := in.replay(ctx, *u, Stop, nil)
		if err != nil {
			return err
		}
		u.Conflicts, u.Notes, u.Error, u.Next = nil, slices.Clone(u.asked.along), "", ""
		for _, o := range report.Skills {
			if o.Name == u.Name {
				in.takeOwnOutcome(u, o)
			} else if slices.Contains(u.asked.keys(), o.Name) {
				u.takeOutcome(o)
			}
		}
	}
	return nil
}

// Weighed is a Pending update with both sides of its conflict, and with what each way to settle that would cost.
type Weighed struct {
	Pending
	Yours  string `json:"yours,omitempty"`  // the user's edits to the files in conflict, as in a Delta
	Theirs string `json:"theirs,omitempty"` // upstream's changes to those
	Keep   *Way   `json:"keep,omitempty"`   // nil, like Force, unless the user's edits stop the update
	Force  *Way   `json:"force,omitempty"`
}

// Way is an update with one OnConflict.
type Way struct {
	// Files are those in which something is given up: upstream's changes for Keep, the user's for Force.
	Files []string `json:"files"`
	// Diff has those changes, but not for the files in conflict, nor for the private ones.
	Diff    string   `json:"diff"`
	Private []string `json:"private,omitempty"` // those of Files whose edits nothing shows, since git ignores them
	Held    []string `json:"held,omitempty"`    // of a profile's update: the skills that would stay as they are, each with the reason
	Error   string   `json:"error,omitempty"`   // why the update would be refused even so
	Next    string   `json:"next,omitempty"`
}

// versions are the files of a skill that a conflict is about.
type versions struct {
	key         string
	old, base   tree.Tree // the locked version as it was given, and that with the saved patch
	yours, team tree.Tree // the store's, and those without what is private
	theirs      tree.Tree
	result      map[OnConflict]tree.Tree // what each way would leave; no entry for one that is refused
}

// Weigh works out what is at stake in an answer of StillPending. It asks no source, and changes nothing.
func (in Installer) Weigh(ctx context.Context, u Pending) (Weighed, error) {
	w := Weighed{Pending: u}
	if u.asked == nil || u.Error == "" && len(u.Conflicts) == 0 || u.Pinned || !strings.Contains(u.Revision, editsMark) {
		return w, nil
	}
	edited, ways := map[string]*versions{}, map[OnConflict]*Way{Keep: {}, Force: {}}
	for how, way := range ways {
		report, err := in.replay(ctx, u, how, func(d *downloader, p *plan.Plan, s *plan.Skill, dl *Download, update func()) (err error) {
			if edited[s.Name] == nil {
				edited[s.Name], err = d.versionsOf(ctx, p, s, dl)
			}
			update()
			edited[s.Name].result[how] = s.Files
			return err
		})
		if err != nil {
			return w, err
		}
		for _, o := range report.Skills {
			switch {
			case o.Result != plan.Refused || o.Partial:
			case o.Name == u.Name:
				way.Error, way.Next = o.Error, in.nextAfter(o)
			default:
				way.Held = append(way.Held, o.Name+": "+o.Error)
			}
			if v := edited[o.Name]; v != nil && o.Result == plan.Refused && !o.Partial {
				delete(v.result, how)
			}
		}
	}
	if len(u.Conflicts) == 0 && ways[Keep].Error != "" && ways[Force].Error != "" {
		return w, nil // it is not the edits that stop it
	}
	w.Keep, w.Force = ways[Keep], ways[Force]
	for _, key := range slices.Sorted(maps.Keys(edited)) {
		if err := w.describe(ctx, edited[key]); err != nil {
			return w, err
		}
	}
	return w, nil
}

func (d *downloader) versionsOf(ctx context.Context, p *plan.Plan, s *plan.Skill, dl *Download) (_ *versions, err error) {
	v := &versions{key: s.Name, yours: s.Files.Tidy(), theirs: dl.Files, result: map[OnConflict]tree.Tree{}}
	if s.Locked != nil && s.Stuck == nil {
		v.old, _ = d.givenFiles(ctx, p, s) // where these are lost, all that differs from the new version counts as an edit
		v.base, _ = d.expected(ctx, p, s)
	}
	if m := dl.move; m != nil && m.gift != nil {
		v.theirs = firstTree(m.files, v.old)
	}
	if v.old == nil || v.base == nil {
		v.old, v.base = v.theirs, v.theirs
	}
	v.team, err = p.Store.TeamVersion(ctx, s.Name, v.yours, v.base)
	return v, err
}

// describe adds one skill's files and diffs. In a profile's update, each path begins with its skill's key.
func (w *Weighed) describe(ctx context.Context, v *versions) (err error) {
	shown := func(paths []string) (all []string) {
		for _, file := range paths {
			if v.key != w.Name {
				file = path.Join(v.key, file)
			}
			all = append(all, file)
		}
		return all
	}
	inConflict := func(file string) bool { return slices.Contains(w.Conflicts, shown([]string{file})[0]) }
	diff := func(from, to tree.Tree, wanted func(file string) bool) string {
		only := func(f tree.File) bool { return wanted(f.Path) && tree.CheckPath(f.Path) == nil }
		delta := compare(ctx, v.key, from.Filter(only), to.Filter(only))
		if delta.Error != "" {
			err = errors.Join(err, fmt.Errorf("compare the versions of %s: %s", v.key, delta.Error))
		}
		return delta.Diff
	}
	besideConflicts := func(files []string) func(string) bool {
		return func(file string) bool { return slices.Contains(files, file) && !inConflict(file) }
	}
	w.Yours += diff(v.old, v.team, inConflict)
	w.Theirs += diff(v.old, v.theirs, inConflict)
	if kept, ok := v.result[Keep]; ok {
		skipped := slices.DeleteFunc(editedPaths(v.yours, v.theirs), func(file string) bool {
			upstreamChanged := !sameFile(v.old, v.theirs, file) || inConflict(file)
			return !upstreamChanged || !sameFile(kept, v.yours, file)
		})
		w.Keep.Files = append(w.Keep.Files, shown(skipped)...)
		w.Keep.Diff += diff(v.old, v.theirs, besideConflicts(skipped))
	}
	if forced, ok := v.result[Force]; ok {
		from := v.beforeDropped(forced)
		dropped := slices.DeleteFunc(editedPaths(from, v.yours), func(file string) bool { return sameFile(forced, v.yours, file) })
		private := slices.DeleteFunc(slices.Clone(dropped), func(file string) bool { return sameFile(v.team, v.yours, file) })
		w.Force.Files, w.Force.Private = append(w.Force.Files, shown(dropped)...), append(w.Force.Private, shown(private)...)
		w.Force.Diff += diff(from, v.team, besideConflicts(dropped))
	}
	return err
}

// beforeDropped returns the files without the edits that force gives up: all that are unsaved, and of the saved patch
// its part in the files that become upstream's.
func (v *versions) beforeDropped(forced tree.Tree) tree.Tree {
	files := v.base
	for _, file := range editedPaths(v.old, v.base) {
		if sameFile(forced, v.theirs, file) {
			files = files.Without(file)
			if f, ok := v.old.Get(file); ok {
				files = files.With(f)
			}
		}
	}
	return files
}

func editedPaths(from, to tree.Tree) (paths []string) {
	for _, d := range editsOf(from, to) {
		paths = append(paths, d.Path)
	}
	return paths
}

// sameFile reports whether two trees have the same bytes at a path, or both lack it.
func sameFile(a, b tree.Tree, path string) bool {
	first, inFirst := a.Get(path)
	second, inSecond := b.Get(path)
	return inFirst == inSecond && (!inFirst || first.Same(second))
}
