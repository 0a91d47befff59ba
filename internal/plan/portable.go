package plan

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"unicode/utf16"

	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/worktree"
)

// This file holds what keeps a change from breaking a clone on another system.

// Git for Windows checks out no path of more than 259 characters, unless core.longpaths is set. These are lengths
// within the repository, and leave the rest to the folder that holds the clone.
const (
	longPath    = 180
	longestPath = 220
)

// checkPortable refuses new files that this system cannot hold, or that would fail a checkout on Windows.
func (s *Skill) checkPortable() error {
	st := s.plan.Store
	if s.Linked != "" || !s.Replaced() {
		return nil
	}
	longest := ""
	for _, f := range s.Files.Except(s.opened) {
		if runtime.GOOS == "windows" && tree.WindowsRefuses(f.Path) {
			return problem.With(fmt.Errorf("a file named %q cannot exist on Windows", f.Path),
				"if the lock names it, "+st.Scope.Command("update "+s.Name)+" on another system renames it for everyone")
		}
		if windowsLength(f.Path) > windowsLength(longest) {
			longest = f.Path
		}
	}
	if longest == "" || s.Locked == nil || s.followsLock() || !st.Scope.Shared() || !st.Declared.Vendor {
		return nil
	}
	place, _ := txn.Within(s.plan.workTree(), filepath.Join(st.Path(s.Name), longest))
	if s.plan.workTree() == "" {
		place = path.Join(st.Area.Short(st.Path(s.Name)), longest)
	}
	switch length := windowsLength(place); {
	case length > longestPath:
		return problem.With(fmt.Errorf("%s has %d characters, too many for a clone on Windows", place, length),
			"add it with -g, or keep installed skills out of git with `vendor = false` in "+st.Scope.Show(st.Scope.Manifest()))
	case length > longPath:
		s.Notef("%s has %d characters, so a clone on Windows needs a short folder or `git config core.longpaths true`", place, length)
	}
	return nil
}

func windowsLength(path string) int { return len(utf16.Encode([]rune(path))) }

// noteForGit says what a commit of the operations would lose on this disk, and what an earlier commit has lost.
func (p *Plan) noteForGit(b *batch) {
	st, git := p.Store, worktree.Git{}
	if !st.Scope.Shared() || p.options.DryRun || p.workTree() == "" {
		return
	}
	var scripts, renamed, mended []string
	for _, op := range slices.Concat(writtenFolders(b.store), writtenFolders(b.mirror)) {
		shown := st.Scope.Show(op.Path)
		for _, file := range op.Now.Files.Executables() {
			old, had := op.Was.Files.Get(file)
			now, _ := op.Now.Files.Get(file)
			switch {
			case !had:
				scripts = append(scripts, path.Join(shown, file))
			case tree.ExecBits && !old.Exec && old.Same(now):
				mended = append(mended, path.Join(shown, file))
			}
		}
		for _, file := range slices.Sorted(maps.Values(op.Was.Files.Respellings(op.Now.Files))) {
			renamed = append(renamed, path.Join(shown, file))
		}
	}
	if len(scripts)+len(renamed)+len(mended) == 0 || !st.Declared.Vendor {
		return
	}
	switch keepsBits := git.Setting(p.ctx, st.Scope.Root, "core.fileMode", true); {
	case keepsBits && len(mended) > 0:
		p.Notef("made %s executable again; if `git status` lists that, commit it", problem.Some(mended, 3))
	case !keepsBits && len(scripts) > 0:
		p.Notef("git records no executable bit here, so other clones get that of %s from `metier install`; `git add --chmod=+x FILE` commits it",
			problem.Some(scripts, 3))
	}
	if len(renamed) > 0 && git.Setting(p.ctx, st.Scope.Root, "core.ignoreCase", false) {
		p.Notef("git ignores case here, and keeps the old name of %s; `git rm --cached OLD` before `git add` commits the new one",
			problem.Some(renamed, 3))
	}
}

// writtenFolders returns the operations that write a folder which users see.
func writtenFolders(ops []txn.Op) (found []*txn.Op) {
	for i, op := range ops {
		if op.Now.Kind == txn.KindDir && !op.Bookkeeping {
			found = append(found, &ops[i])
		}
	}
	return found
}

// onlyLostInGit reports whether an operation gives a copy nothing but the executable bits and spellings that git lost.
func (s *Skill) onlyLostInGit(op txn.Op) bool {
	if op.Was.Kind != txn.KindDir || op.Now.Kind != txn.KindDir {
		return false
	}
	was, now := op.Was.Files.Tidy(), op.Now.Files.Tidy()
	return len(tree.Diff(now, was)) > 0 && len(tree.Diff(now, s.plan.Store.Regained(s.plan.ctx, op.Path, was, now))) == 0
}

// notePlaceholders names the agents' folders that are links for the team, and mere files in this clone.
func (p *Plan) notePlaceholders() {
	for _, file := range p.Mirrors.Placeholders() {
		p.Notef("%s is a link that git has checked out as a file, so agents here find no skills through it; "+
			"`git config core.symlinks true` and a new checkout of it mend that, or the team can put a folder in its place", file)
	}
}
