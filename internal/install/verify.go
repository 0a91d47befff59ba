package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/policy"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/text/confedit"
	"github.com/metier/metier/internal/tree"
)

// Verdict says whether a scope is what its manifest and lock say.
type Verdict struct {
	Skills   int       `json:"skills"` // how many were checked
	Packs    int       `json:"packs"`  // likewise; their skills are not among Skills
	Problems []Problem `json:"problems"`
	Notes    []Problem `json:"notes"` // what is no fault, but changes what an agent reads
}

// Problem is one way in which it is not.
type Problem struct {
	Skill   string `json:"skill"`
	Folder  string `json:"folder,omitempty"` // of its directory scope, from the project's root
	Path    string `json:"path,omitempty"`
	Problem string `json:"problem"`
	Next    string `json:"next,omitempty"`
}

// Subject returns what the problem is about, as the user would name it.
func (p Problem) Subject() string {
	switch {
	case p.Path != "":
		return p.Path
	case p.Folder != "":
		return p.Skill + " in " + p.Folder
	}
	return p.Skill
}

// Verify compares the manifest, the lock, the store and the mirrors, and changes none of them.
// It downloads a skill only to name the files that differ, where no merge base can.
func (in Installer) Verify(ctx context.Context) (Verdict, error) {
	in.DryRun, in.Consent = true, plan.Consent{}
	v := verification{downloader: downloader{Installer: in}, absent: map[string]bool{}}
	defer v.close()
	report, err := in.run(ctx, "verify", func(p *plan.Plan) error {
		if err := checkInUse(p.Store); err != nil {
			return err
		}
		v.checkPolicy(p.Store)
		for _, pr := range unreadProfiles(p.Store) {
			v.add(pr.Name, "", pr.lockFault(p.Store), "install")
		}
		v.checkDenied(p.Store)
		p.OverlookPersonal()
		p.AcceptCommit()
		return v.checkStore(ctx, p)
	})
	for _, o := range report.Skills {
		v.checkMirrors(o)
	}
	for _, block := range report.Blocks {
		v.add(block.Path, "", "metier's block in it is stale", "sync")
	}
	v.checkServers(report.Servers)
	v.checkHooks(report.Hooks)
	v.Problems = append(v.Problems, in.lateEdits()...)
	slices.SortStableFunc(v.Problems, func(a, b Problem) int { return cmp.Compare(a.Skill, b.Skill) })
	return v.Verdict, err
}

// lateEdits names the saves that reached a file after a change had replaced it.
func (in Installer) lateEdits() []Problem {
	var problems []Problem
	for _, edit := range in.Scope.Area(nil).LateEdits() {
		problems = append(problems, Problem{
			Skill: filepath.Base(edit.Path), Path: in.Scope.Show(edit.Path),
			Problem: fmt.Sprintf("it lacks a save that came after %q had replaced it", edit.Change.Summary),
			Next:    "run " + in.Scope.Command("sync") + " to merge that in",
		})
	}
	return problems
}

type verification struct {
	Verdict
	downloader

	absent map[string]bool // declared skills that the store lacks; their mirrors cannot be judged
}

func (v *verification) add(name, path, problem, command string) {
	v.Problems = append(v.Problems, Problem{Skill: name, Path: path, Problem: problem, Next: "run " + v.Scope.Command(command)})
}

func (v *verification) count(name string) {
	if manifest.IsPack(name) {
		v.Packs++
	} else {
		v.Skills++
	}
}

func (v *verification) folder(p *plan.Plan, name string) string {
	return v.Scope.Show(p.Store.Path(name))
}

func (v *verification) checkStore(ctx context.Context, p *plan.Plan) error {
	var downloads []*Download
	lacks, named := lacksNotice(p.Store), map[string]bool{}
	for _, s := range p.All() {
		if s.Locked != nil && lacks(*s.Locked) && !named[s.Locked.Notice] {
			named[s.Locked.Notice] = true
			v.add(s.Name, v.Scope.Show(filepath.Join(p.Store.NoticeDir(), s.Locked.Notice)), "this licence notice is missing or changed", "install")
		}
		if s.Files != nil || s.Declared.Source != "" {
			v.count(s.Name)
		}
		v.absent[s.Name] = s.Files == nil && s.Declared.Source != ""
		for _, file := range s.SharedEdits() {
			v.add(s.Name, file, "edited in a copy", "sync")
		}
		switch fault := lockFault(p.Store, s.Name); {
		case fault != "":
			v.add(s.Name, "", fault, "install")
		case s.Stuck != nil, p.Store.Barred(s.Name).Whole != nil, p.Store.Own(s.Name), s.Linked != "" && s.Declared.Link:
		case s.Locked == nil:
			if s.Files != nil {
				v.add(s.Name, v.folder(p, s.Name), "no longer in the manifest", "install")
			}
		case s.Files == nil:
			v.add(s.Name, v.folder(p, s.Name), "missing", "install")
		case s.Declared.Link:
			v.add(s.Name, v.folder(p, s.Name), "a folder, where the manifest has a link", "install")
		default:
			if pristine := atHand(ctx, p, s); pristine != nil {
				v.compare(ctx, p, s, pristine)
				v.checkPatch(ctx, p, s, pristine)
			} else {
				downloads = append(downloads, lockedDownload(s.Name, *s.Locked))
			}
		}
	}
	err := v.get(ctx, p.Store, downloads)
	for _, dl := range downloads {
		s := p.Open(dl.Name)
		if dl.Err == nil && dl.Locked().Digest != s.Locked.Digest {
			dl.Err = mismatch(p, s, dl)
		}
		if dl.Err == nil {
			dl.Files, dl.Err = patched(ctx, p, s.Name, *s.Locked, dl.Files)
		}
		if dl.Err == nil {
			v.compare(ctx, p, s, dl.Files)
			continue
		}
		why := fmt.Sprintf("differs from the lock, in files that cannot be named without the locked version (%v)", dl.Err)
		v.add(s.Name, v.folder(p, s.Name), source.Redact(why), "install")
	}
	return err
}

func (v *verification) compare(ctx context.Context, p *plan.Plan, s *plan.Skill, pristine tree.Tree) {
	files := s.Stored()
	if s.Linked != "" {
		files = s.Files
	}
	v.checkUncommitted(ctx, p, s, files.Dependencies(pristine))
	team, err := p.Store.TeamVersion(ctx, s.Name, files, pristine)
	if err != nil { // what git cannot judge is an edit
		team = files.Edited(pristine)
	}
	v.notePersonal(ctx, p, s, pristine)
	pristine = pristine.WithExecutables(s.Locked.Executables)
	for _, d := range tree.Diff(pristine, v.overlookLost(ctx, p, s, team, pristine)) {
		file := path.Join(v.folder(p, s.Name), d.Path)
		switch {
		case d.How == tree.Mode:
			v.add(s.Name, file, "executable bit differs", "install")
		case untouched(p, s):
			v.add(s.Name, file, string(d.How), "install")
		default:
			v.Problems = append(v.Problems, Problem{Skill: s.Name, Path: file, Problem: string(d.How),
				Next: v.Scope.Command("diff --save") + " keeps the edits for every clone; " + v.Scope.Command("install --force") + " drops them, but for files that you added"})
		}
	}
}

// notePersonal names the ignored files that change what the skill does: instructions, and any that the lock has otherwise.
func (v *verification) notePersonal(ctx context.Context, p *plan.Plan, s *plan.Skill, pristine tree.Tree) {
	team, err := p.Store.TeamVersion(ctx, s.Name, s.Files, pristine)
	if err != nil {
		return
	}
	for _, d := range tree.Diff(team, s.Files.Edited(pristine)) {
		f, _ := s.Files.Get(d.Path)
		note := Problem{Skill: s.Name, Path: v.Scope.Show(f.Origin)}
		switch {
		case d.How == tree.Changed:
			note.Problem = "it differs from the lock, but git ignores it, so the change stays on this machine"
			note.Next = v.Scope.Command("install --force") + " restores it, if you did not change it"
		case isInstructions(d.Path):
			note.Problem = "git ignores it and the lock lacks it, but an agent may read it as instructions"
			note.Next = "delete it, if you did not put it there"
		default:
			continue
		}
		v.Notes = append(v.Notes, note)
	}
}

// isInstructions reports whether a file is of the kind that agents read as they do a SKILL.md.
func isInstructions(file string) bool {
	return slices.Contains([]string{".md", ".mdc", ".mdx", ".markdown"}, strings.ToLower(path.Ext(file)))
}

// checkUncommitted lets dependencies pass only while they are this machine's own. Committed, they
// would bring every clone code that the lock does not cover.
func (v *verification) checkUncommitted(ctx context.Context, p *plan.Plan, s *plan.Skill, deps tree.Dependencies) {
	for _, dir := range deps {
		folder := path.Join(v.folder(p, s.Name), dir)
		switch tracked, err := v.git().Tracks(ctx, p.Store.Path(s.Name), dir); {
		case err != nil:
			v.Problems = append(v.Problems, Problem{Skill: s.Name, Path: folder,
				Problem: fmt.Sprintf("not in the lock, and git cannot say whether it is committed (%v)", err), Next: "delete it"})
		case tracked:
			v.Problems = append(v.Problems, Problem{Skill: s.Name, Path: folder, Problem: "in git, but not in the lock",
				Next: "run `git rm -r --cached " + folder + "`, and have git ignore it"})
		}
	}
}

// checkPatch makes sure that a clone without the store could rebuild the skill.
func (v *verification) checkPatch(ctx context.Context, p *plan.Plan, s *plan.Skill, expected tree.Tree) {
	if s.Locked.Patched != "" && revert(ctx, p, s, expected) == nil {
		v.add(s.Name, v.Scope.Show(p.Store.PatchPath(s.Name)), "missing, or not the patch that the lock names", "diff "+s.Name+" --save")
	}
}

func (v *verification) checkMirrors(o plan.Outcome) {
	if o.Result == plan.Refused && !policy.IsDenied(o.Err) { // checkDenied has named that
		v.Problems = append(v.Problems, Problem{Skill: o.Name, Problem: o.Error, Next: o.Next})
	}
	if v.absent[o.Name] {
		return
	}
	words := map[string]string{"create": "mirror is missing", "replace": "mirror is stale", "remove": "mirror is left over"}
	for _, action := range o.Mirrors {
		v.add(o.Name, action.Path, words[action.Do], "sync")
	}
}

// checkPolicy names what the scope has locked or pinned, and the policy would not let it install.
func (v *verification) checkPolicy(st *store.Store) {
	rules := policy.Load(v.Scope.Env)
	if rules.Err != nil {
		v.Problems = append(v.Problems, problemOf("policy", "", rules.Err))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(st.Locked)) {
		locked := st.Locked.Get(name)
		src, _ := locked.Origin() // a lock holds only sound ones
		if err := rules.CheckSource(src); err != nil {
			v.Problems = append(v.Problems, problemOf(name, "", err))
			continue
		}
		if err := plan.CheckSubmodules(rules, locked); err != nil {
			v.Problems = append(v.Problems, problemOf(name, "", err))
			continue
		}
		if rules.CheckSignature(src, policy.SignerOf(v.Scope.Env, locked)) == nil {
			continue
		}
		// A fresh clone has checked no signature and trusts no key, so there the lock's word is all there is.
		listed := slices.ContainsFunc(rules.Signers(), func(s policy.Signer) bool { return s.Fingerprint == locked.Signer })
		if !listed {
			v.Problems = append(v.Problems, problemOf(name, "", rules.CheckSignature(src, locked.Signer)))
			continue
		}
		v.Notes = append(v.Notes, Problem{
			Skill: name, Problem: "only the lock says that a trusted key signed it",
			Next: "run " + v.Scope.Command("policy trust") + ", then " + v.Scope.Command("install") + ", which checks the signature",
		})
	}
	for _, name := range st.Profiles.Names() {
		src, _ := st.Profiles[name].Entry().Origin() // a lock holds only sound ones
		if err := rules.CheckSource(src); err != nil {
			v.Problems = append(v.Problems, problemOf(manifest.ProfileKey(name), "", err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(st.Declared.Downloads)) {
		pins := st.Declared.Downloads[name].Pins
		for _, platform := range slices.Sorted(maps.Keys(pins)) {
			if err := rules.CheckSource(source.Source{Kind: source.URL, Location: pins[platform].URL}); err != nil {
				v.Problems = append(v.Problems, problemOf(manifest.PackKey(name), "", err))
				break
			}
		}
	}
}

// checkDenied names what the scope has or asks for, and the deny list is against.
func (v *verification) checkDenied(st *store.Store) {
	if st.Denials().None() || st.Denials().Err != nil { // checkPolicy says why it cannot be read
		return
	}
	awaited := st.Awaited()
	slices.Sort(awaited)
	for _, key := range manifest.Union(st.Names(), awaited) {
		if !st.Holds(key) && st.Declared.Skills[key].Source == "" && !slices.Contains(awaited, key) {
			continue
		}
		barred := st.Barred(key)
		if name, _ := manifest.PackName(key); barred.Whole != nil && slices.Contains(awaited, key) {
			next := fmt.Sprintf("delete its pins under [%s] in %s", confedit.Key("downloads", name), st.Scope.Show(st.Scope.Manifest()))
			v.Problems = append(v.Problems, Problem{Skill: key, Problem: "it " + barred.Whole.Error(), Next: next})
		} else if barred.Whole != nil {
			v.add(key, "", "it "+barred.Whole.Error(), "remove "+key)
		}
		for _, name := range barred.Names() {
			v.Problems = append(v.Problems, Problem{Skill: key, Problem: fmt.Sprintf("its skill %s %v", name, barred.Members[name]), Next: st.LeaveOut(key, name)})
		}
	}
}

func problemOf(skill, path string, err error) Problem {
	return Problem{Skill: skill, Path: path, Problem: source.Redact(err.Error()), Next: source.Redact(problem.Hint(err))}
}
