package plan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/metier/metier/internal/parallel/progress"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/skill"
)

// Skill is one skill as it should be. It starts as it stands, with the edits made in its copies carried in.
type Skill struct {
	Name     string
	Declared manifest.Skill   // its table in the manifest
	Locked   *manifest.Locked // nil if the lock has no entry; replace the entry, never change it in place
	Files    tree.Tree        // nil if the store lacks it
	Linked   string           // the folder that the store links to, and that Files were read from
	Result   Result           // worked out from the change, unless set

	// Downloaded is the URL of files that no lock entry describes, for the policy to judge.
	Downloaded string
	// Had is files that the user had before this plan. What the scan finds in them does not count against Files.
	Had tree.Tree

	// CopyEdits names the files that were edited in copies.
	CopyEdits []string
	// Dependencies are the folders among Files that no source shipped, and that an installation has kept.
	Dependencies tree.Dependencies
	// Leftovers are the files of editors and tools that it has kept likewise.
	Leftovers tree.Tree
	// Stuck says why the skill's files cannot be known. It is refused, unless it is removed or linked anew.
	Stuck error

	plan       *Plan
	was        txn.Content
	unseen     bool      // not even was could be read
	opened     tree.Tree // Files, as Open left them
	gathered   bool
	removed    bool
	needs      []string  // see Needs
	along      bool      // see ComeAlong
	withdrawn  bool      // it was to come along, but cannot
	bystander  bool      // see Include
	base       tree.Tree // to be written
	baseLost   bool
	barred     store.Barred // see holdDenials
	unmarked   tree.Digest  // of its files before Unvouched
	also       []txn.Op
	patch      []txn.Op
	displaced  bool
	rival      *manifest.Locked
	notes      []string
	refusal    error
	complaints []error

	adopted      bool   // see Adopt
	unoffered    bool   // see RemoveWithProfile
	profilePatch []byte // see SetProfilePatch
}

// Open returns the plan's skill of this name, which need not exist. The name must pass slug.Check,
// or be a manifest.PackKey: a pack is planned as one skill is, and its mirrors are those of its skills.
func (p *Plan) Open(name string) *Skill {
	if s, ok := p.skills[name]; ok {
		s.bystander = false
		return s
	}
	return p.enter(p.asStored(name))
}

// OpenEach is Open for many names, which it reads on all cores.
func (p *Plan) OpenEach(names []string) []*Skill {
	skills := make([]*Skill, len(names))
	progress.Each(p.ctx, "Reading the skills", len(names), func(i int) {
		if p.skills[names[i]] == nil {
			skills[i] = p.asStored(names[i])
		}
	})
	for i, name := range names {
		if p.skills[name] == nil {
			p.enter(skills[i])
		}
		skills[i] = p.Open(name)
	}
	return skills
}

// asStored returns a skill as the store has it. It changes nothing in the plan.
func (p *Plan) asStored(name string) *Skill {
	s := &Skill{Name: name, Declared: p.Store.Declared.Skills[name], Locked: p.Store.Locked[name], plan: p}
	s.Stuck = s.read()
	return s
}

// enter makes a skill that was read one of the plan's.
func (p *Plan) enter(s *Skill) *Skill {
	if s.Stuck == nil && s.Files != nil {
		s.Stuck = s.gather()
	}
	s.opened = s.Files
	p.skills[s.Name] = s
	return s
}

func (s *Skill) read() (err error) {
	st := s.plan.Store
	path := st.Path(s.Name)
	if s.was, err = st.LookAt(s.Name, path); err != nil {
		s.unseen = true
		return err
	}
	if err := manifest.CheckKey(s.Name); err != nil { // a folder made by hand, which no record or manifest could name
		return problem.With(err, "rename the folder "+st.Scope.Show(path))
	}
	switch kind := s.was.Kind; {
	case kind == txn.KindDir:
		if s.Locked != nil {
			s.was.Files = st.Meant(s.was.Files, s.Locked.Executables)
		}
		if len(s.was.Files.Tidy()) > 0 {
			s.Files = s.was.Files
		}
	case kind == txn.KindLink, kind == txn.KindFile && st.IsLink(s.Name):
		if manifest.IsPack(s.Name) {
			return st.PackLink(s.Name)
		}
		if s.Linked, err = store.Follow(st.Scope, s.Declared, path); err == nil {
			s.Files, err = st.Files(s.Name, s.Linked)
		}
	case kind == txn.KindFile:
		err = problem.With(fmt.Errorf("%s is a file, where the skill's folder belongs", st.Scope.Show(path)), "move it away")
	}
	return err
}

func (s *Skill) gather() error {
	s.gathered = true
	files, carried, err := s.plan.Mirrors.Gather(s.plan.ctx, s.Name, s.Files)
	switch {
	case err != nil:
		return err
	case len(carried) > 0 && s.Linked != "":
		return problem.With(fmt.Errorf("%s was edited, but the skill is linked to %s", strings.Join(carried, ", "), s.Linked),
			"make the edit in that folder, and delete the copy")
	}
	s.Files, s.CopyEdits = files, carried
	return nil
}

// Found returns the skill's files as the plan found them, with the edits in its copies.
func (s *Skill) Found() tree.Tree { return s.opened }

// Revision names those, without litter.
func (s *Skill) Revision() string { return string(s.opened.Tidy().Digest()) }

// Stored returns the files of the skill's folder in the store, without the edits made in its copies.
func (s *Skill) Stored() tree.Tree { return s.was.Files }

// TakeRival locks the other side's entry of a conflicted lock. That holds even if the skill is
// refused, because the rebuilt lock is the only place left that knows the entry.
func (s *Skill) TakeRival() {
	s.rival = new(s.plan.Store.Rivals.Get(s.Name))
	s.Locked = s.rival
	s.Inherit()
}

// Settings returns the skill's table, with the manifest's settings in place of those that it lacks.
// Once the plan is built, what the policy denies is switched off in it.
func (s *Skill) Settings() manifest.Skill {
	return s.barred.Over(s.Declared.Within(s.plan.Agents, s.plan.Mirror))
}

// New reports whether the scope knew nothing of the skill before this plan.
func (s *Skill) New() bool {
	st := s.plan.Store
	_, locked := st.Locked[s.Name]
	return !locked && st.Declared.Skills[s.Name].Source == "" && s.opened == nil && s.Stuck == nil
}

// Replaced reports whether the plan has given the skill other files than it had.
func (s *Skill) Replaced() bool {
	return !slices.EqualFunc(s.opened, s.Files, func(a, b tree.File) bool { return a.Path == b.Path && a.Same(b) })
}

// Stopped reports whether the skill is refused or stuck, and so stays as it stands.
func (s *Skill) Stopped() bool { return s.refusal != nil || s.Stuck != nil }

// Pinned returns an error if the skill is frozen against change.
func (s *Skill) Pinned() error {
	if !s.plan.Store.Declared.Skills[s.Name].Pinned {
		return nil
	}
	return problem.With(errors.New("it is pinned"), s.plan.Store.Scope.Command("unpin "+s.Name)+" allows changes again")
}

// Base returns the pristine files that the skill was last installed from, or nil if they are lost.
func (s *Skill) Base() tree.Tree {
	base := s.plan.Store.Base(s.Name)
	s.baseLost = base == nil
	return base
}

// Rebase records the pristine files that the skill's files now derive from.
func (s *Skill) Rebase(pristine tree.Tree) {
	st := s.plan.Store
	if _, err := st.FS().Lstat(st.BasePath(s.Name)); err != nil || s.baseLost || st.Recorded.Skills[s.Name] != pristine.Digest() {
		s.base = pristine
	}
}

// SetPatch replaces the skill's saved patch, or removes it for none.
func (s *Skill) SetPatch(patch []byte) error {
	file, err := s.plan.Store.Patch(s.Name)
	if err == nil && !bytes.Equal(file.Data, patch) {
		s.patch = []txn.Op{file.Replace(patch)}
	}
	return err
}

// Displace says that the change drops part of the saved patch, so that the old one outlives the history.
func (s *Skill) Displace() { s.displaced = true }

// Also adds operations that are carried out only if the skill passes.
func (s *Skill) Also(ops ...txn.Op) { s.also = append(s.also, ops...) }

// Link makes the store link to an author's folder. It replaces a link, or a file holding this link's target.
func (s *Skill) Link(folder string) error {
	if s.Linked == folder && s.Stuck == nil && s.was.Kind == txn.KindFile { // git's placeholder serves as the link
		return nil
	}
	link, err := s.linkTo(folder)
	if err != nil {
		return err
	}
	have, err := s.was.Text()
	target, _ := link.Text()
	if s.unseen || s.was.Kind == txn.KindFile && have != target {
		return cmp.Or(err, s.Stuck)
	}
	if s.Files, err = s.plan.Store.Files(s.Name, folder); err != nil {
		return err
	}
	s.Linked, s.Stuck, s.gathered = folder, nil, false
	return nil
}

func (s *Skill) linkTo(folder string) (txn.Content, error) {
	st := s.plan.Store
	target, err := filepath.Rel(st.Dir, folder)
	if err != nil { // it is on another drive
		target = folder
	}
	switch {
	case s.plan.canLink:
		return txn.Link(filepath.ToSlash(target)), nil
	case err == nil && st.Declared.Skills[s.Name].Link: // a teammate has linked it, and git did not bring a placeholder
		return txn.Bytes([]byte(filepath.ToSlash(target))), nil
	}
	return txn.Content{}, problem.With(errors.New("links cannot be made here"), "add the folder without --link")
}

// Remove takes the skill out of the store, the agents' folders, the manifest and the lock.
func (s *Skill) Remove() {
	if s.unseen && errors.Is(s.Stuck, tree.ErrLimit) { // a skill that is too large can still go, and come back by undo
		s.was, s.Stuck = s.plan.Store.Area.Look(s.plan.Store.Path(s.Name))
		s.unseen = s.Stuck != nil
	}
	if s.Locked != nil && s.Locked.Patched != "" {
		s.Refuse(s.SetPatch(nil))
	}
	s.Declared, s.Locked, s.Files, s.Linked = manifest.Skill{}, nil, nil, ""
	s.removed, s.gathered = true, true
	if !s.unseen {
		s.Stuck = nil
	}
}

// Unvouched returns the files of an own skill with what they claim for themselves suspended, under the status
// store.Patched or store.Unreviewed, and a note for the user. Files that claim nothing are returned as they are.
// parsed is their SKILL.md, or nil if the caller does not have it.
func (s *Skill) Unvouched(files tree.Tree, parsed *skill.Skill, status string) (_ tree.Tree, note string, err error) {
	st := s.plan.Store
	s.unmarked = files.Digest()
	if parsed == nil {
		if parsed, err = st.Parse(s.Name, files); err != nil {
			return nil, "", err
		}
	}
	claims := store.Claims(parsed, status)
	if len(claims) == 0 {
		return files, "", nil
	}
	note = "its status is now " + status + ", so its " + strings.Join(claims, " and ") + " will count only after " +
		st.Scope.Command("promote "+s.Name)
	files, err = store.WithStatus(files, parsed, status)
	return files, note, err
}

// Refuse leaves the skill wholly as it stands, and fails the command. It ignores nil.
func (s *Skill) Refuse(err error) {
	if s.refusal == nil {
		s.refusal = err
	}
}

// Complain fails the command, but lets the skill's change go ahead.
func (s *Skill) Complain(err error) { s.complaints = append(s.complaints, err) }

// Notef tells the user something about the skill, unless it is refused.
func (s *Skill) Notef(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// content returns what should stand in the store.
func (s *Skill) content() (txn.Content, error) {
	switch {
	case s.removed:
		return txn.Content{}, nil
	case s.Linked != "":
		st := s.plan.Store
		if have, err := st.FS().RealPath(st.Path(s.Name)); err == nil && have == s.Linked {
			return s.was, nil
		}
		if s.was.Kind == txn.KindFile && !s.plan.canLink { // git's placeholder
			return s.was, nil
		}
		return s.linkTo(s.Linked)
	case s.Files == nil:
		return s.was, nil
	}
	return txn.Dir(s.Files), nil
}
