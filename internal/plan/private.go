package plan

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/text/markup"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/worktree"
	"github.com/metier/metier/skill"
)

// Private reports whether git ignores a skill as a whole: in the store, or where the plan takes it from. Its mirrors
// are then ignored too, and none of the files that a team commits names it. A store that is itself ignored
// singles out no skill.
func (p *Plan) Private(name string) (bool, error) {
	inStore, origin := p.privacyPaths(name)
	if inStore == "" {
		return false, nil
	}
	if !p.asked(inStore) || !p.asked(origin) {
		if err := p.loadIgnoreRules(name); err != nil {
			return false, err
		}
	}
	ignored := func(path string) bool { return p.ignoreRules[path].Ignores() }
	// An installed skill may have been ignored for `vendor = false`, and an ignored archive singles out none either.
	if p.inArchive(origin) && (p.skills[name].Locked != nil || ignored(p.archive()+"/")) {
		origin = ""
	}
	return (ignored(inStore) || ignored(origin)) && !ignored(p.Store.Dir+"/"), nil
}

// privacyPaths returns the paths whose being ignored makes a skill private: in the store, and where the plan takes it
// from. Either may be "".
func (p *Plan) privacyPaths(name string) (inStore, origin string) {
	st := p.Store
	if manifest.IsPack(name) || st.Hidden(name) {
		return "", ""
	}
	if s := p.skills[name]; s != nil && s.opened == nil {
		main, _ := store.SkillFile(s.Files)
		if s.Linked != "" || main.Origin == "" {
			return "", ""
		}
		origin = main.Origin
	}
	if info, err := st.FS().Lstat(st.Path(name)); err == nil && !info.IsDir() {
		return st.Path(name), origin
	}
	return filepath.Join(st.Path(name), skill.FileName), origin
}

func (p *Plan) archive() string { return p.Store.Scope.Data(store.Archives) }

func (p *Plan) inArchive(path string) bool {
	_, inside := txn.Within(p.archive(), path)
	return inside
}

// leavesIgnoredArchive reports whether a skill is restored from an archive that git ignores as a whole. That says
// nothing of its files, and the rules that they had in the store still stand. It follows a call of Private.
func (p *Plan) leavesIgnoredArchive(s *Skill) bool {
	_, origin := p.privacyPaths(s.Name)
	return p.inArchive(origin) && p.ignoreRules[origin].Ignores()
}

// loadIgnoreRules asks git about one skill, and at the same time about every opened one.
func (p *Plan) loadIgnoreRules(name string) error {
	var questions []string
	for _, name := range slices.AppendSeq([]string{name}, maps.Keys(p.skills)) {
		inStore, origin := p.privacyPaths(name)
		questions = append(questions, inStore, origin)
		if p.inArchive(origin) {
			questions = append(questions, p.archive()+"/")
		}
	}
	return p.askGit(questions)
}

// LoadPrivacy asks git at once what Private will have to know of new skills, each of which may get one of several sets of files.
// Without it, a command that calls Private while it still gives skills their files starts a git for each.
func (p *Plan) LoadPrivacy(candidates map[string][]tree.Tree) {
	var questions []string
	for name, trees := range candidates {
		for _, files := range trees {
			if main, _ := store.SkillFile(files); main.Origin != "" && p.Open(name).New() {
				questions = append(questions, filepath.Join(p.Store.Path(name), skill.FileName), main.Origin)
			}
		}
	}
	_ = p.askGit(questions) // Private meets that error again, if it concerns a set that was chosen
}

func (p *Plan) asked(path string) bool {
	_, known := p.ignoreRules[path]
	return known || path == ""
}

// askGit loads the rules for the store, and for those of the paths that it has not asked about.
func (p *Plan) askGit(paths []string) error {
	p.DoNotCache()
	questions := slices.DeleteFunc(append(paths, p.Store.Dir+"/"), p.asked)
	rules, err := worktree.Git{}.IgnoreRules(p.ctx, questions)
	if err != nil {
		return err
	}
	for _, asked := range questions {
		p.ignoreRules[asked] = rules[asked]
	}
	return nil
}

// withheld reports whether a skill must stay out of a file that is shared with the team, and then says so.
// It is not asked about a skill that the file holds already.
func (p *Plan) withheld(name, what string) (bool, error) {
	if !p.Store.Scope.Shared() {
		return false, nil
	}
	private, err := p.Private(name)
	if private {
		p.Notef("git ignores %s, so %s stays out of the files that you commit; in your global scope it would have that", name, what)
	}
	return private, err
}

// checkUnnamed fails if the skill is private, and the plan would be the first to write its name into the manifest.
func (s *Skill) checkUnnamed() error {
	st := s.plan.Store
	if _, named := st.Declared.Skills[s.Name]; named || s.Declared.Source != "" || s.plan.workTree() == "" {
		return nil
	}
	if len(manifest.Changes(s.Name, manifest.Skill{}, s.Declared)) == 0 {
		return nil
	}
	if private, err := s.plan.Private(s.Name); !private {
		return err
	}
	file := st.Scope.Show(st.Scope.Manifest())
	return problem.With(fmt.Errorf("git ignores it, and its settings would put its name into %s", file),
		fmt.Sprintf("if the team may see the name, add the line %s to %s and run the command again", manifest.Header(s.Name), file))
}

// onlyPersonal reports whether an operation brings a copy up to date in nothing but files that git ignores.
func (s *Skill) onlyPersonal(op txn.Op) bool {
	if op.Was.Kind != txn.KindDir || op.Now.Kind != txn.KindDir {
		return false
	}
	was, now := op.Was.Files.Edited(op.Now.Files).Tidy(), op.Now.Files.Edited(op.Was.Files).Tidy()
	var differing tree.Tree
	for _, d := range tree.Diff(was, now) {
		f, ok := now.Get(d.Path)
		if !ok {
			f, _ = was.Get(d.Path)
		}
		differing = append(differing, f)
	}
	return len(differing) > 0 && len(s.personal(differing)) == len(differing)
}

// personal returns those of some of the skill's files that git ignores, and that are therefore no edit.
// What git cannot judge is one.
func (s *Skill) personal(files tree.Tree) tree.Tree {
	st := s.plan.Store
	ignored, _ := st.Ignored(s.plan.ctx, files, st.Hidden(s.Name))
	shipped := s.shipped()
	return ignored.Filter(func(f tree.File) bool {
		if _, isShipped := shipped.Get(f.Path); !isShipped {
			return true
		}
		main := tree.File{Path: skill.FileName, Origin: filepath.Join(st.OriginFolder(f), skill.FileName)}
		whole, err := st.Ignored(s.plan.ctx, tree.Tree{main}, st.Hidden(s.Name))
		return err == nil && len(whole) == 0
	})
}

// shipped returns the files that make the skill what it is: its source's, or for an own skill its SKILL.md.
func (s *Skill) shipped() tree.Tree {
	if base := s.plan.Store.Base(s.Name); base != nil {
		return base
	}
	return s.Files.Filter(func(f tree.File) bool { return skill.IsFileName(f.Path) })
}

// OverlookPersonal leaves the user's ignored files out of what the plan reports about copies. They are no edit.
func (p *Plan) OverlookPersonal() { p.overlooksPersonal = true }

// SharedEdits returns those of Carried that are not the user's ignored files.
func (s *Skill) SharedEdits() []string {
	if len(s.CopyEdits) == 0 {
		return nil
	}
	origins := map[string]bool{}
	for _, f := range s.personal(s.Files) {
		origins[filepath.ToSlash(s.plan.Store.Scope.Show(f.Origin))] = true
	}
	var shared []string
	for _, file := range s.CopyEdits {
		if !origins[filepath.ToSlash(file)] {
			shared = append(shared, file)
		}
	}
	return shared
}

// inInstructions reports whether one of the scope's instruction files has a skill's always-on text.
func (p *Plan) inInstructions(name string) bool {
	return slices.ContainsFunc(p.Store.Scope.Site().InstructionFiles(), func(path string) bool {
		file, _ := store.ReadFile(p.Store.Area, path) // what cannot be read has no text
		return bytes.Contains(file.Data, []byte(markup.Opening(name)))
	})
}
