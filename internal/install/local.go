package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/metier/metier/internal/agent"
	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/policy"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/text/slug"
	"github.com/metier/metier/internal/tree"
)

// withoutOwnCopies drops what metier itself put into a local source that holds the scope's root:
// the store's skills, and their mirrors.
func (in Installer) withoutOwnCopies(location string, found []fetch.Found, agents agent.Table) []fetch.Found {
	if _, holds := txn.Within(location, in.Scope.Root); !holds {
		return found
	}
	stored, _ := os.ReadDir(in.Scope.Store()) // without a store there is nothing to drop
	ours := map[string]bool{}
	for _, entry := range stored {
		ours[filepath.Join(in.Scope.Store(), entry.Name())] = true
		for _, a := range agents.All() {
			for _, dir := range in.Scope.Site().Folders(a) {
				ours[filepath.Join(dir, slug.Portable(entry.Name()))] = true
			}
		}
	}
	return slices.DeleteFunc(found, func(f fetch.Found) bool { return ours[filepath.Join(location, f.Path)] })
}

// takeLocal links a folder, or copies in one that a clone could not reach. It leaves a folder
// within the project to be locked like any other source.
func (a *addition) takeLocal(ctx context.Context, s *plan.Skill, f fetch.Found, loaded fetch.Loaded) (done bool, err error) {
	folder, err := txn.RealPath(filepath.Join(a.Source.Location, f.Path))
	if err != nil {
		return false, err
	}
	if err := a.checkApart(folder, a.plan.Store.Dir); err != nil {
		return false, err
	}
	switch {
	case a.req.Link:
		return true, a.link(s, folder)
	case a.clonesReach():
		return false, nil
	}
	if err := a.copyIn(s, f, folder, loaded.Tree); err != nil || !s.New() {
		return true, err
	}
	return true, a.keepCopiedNotice(ctx, s, folder, loaded)
}

// checkApart refuses a local folder that lies in the folder that it would be installed to, or holds it.
func (a *addition) checkApart(folder, destination string) error {
	if _, stored := txn.Within(destination, folder); stored {
		return problem.With(errors.New("it is already in the store"), a.Scope.Command("sync")+" gives it to the agents")
	}
	if _, holds := txn.Within(folder, destination); holds {
		return problem.With(fmt.Errorf("its folder %s would hold its own installed copy", folder), "add it from another project, or with -g")
	}
	return nil
}

// clonesReach reports whether the local source lies in the project, so that every clone has it.
func (a *addition) clonesReach() bool {
	_, inside := txn.Within(a.Scope.Root, a.Source.Location)
	return inside && a.Scope.Shared() && !a.loose
}

// copyIn makes a folder's files a skill of the user's own. The folder may be anyone's, so it cannot vouch for itself.
func (a *addition) copyIn(s *plan.Skill, f fetch.Found, folder string, files tree.Tree) error {
	if !s.New() && s.Files.Is(files.Digest()) {
		return nil
	}
	main, _ := store.SkillFile(files)
	files, note, err := s.Unvouched(files, f.Parsed(s.Name, main), store.Unreviewed)
	switch {
	case err != nil:
		return err
	case s.New():
		s.Files = files
		s.Notef("%s", a.copiedNote())
		if note != "" {
			s.Notef("%s", note)
		}
	case !s.Files.Is(files.Digest()):
		return problem.With(fmt.Errorf("%s differs from the skill of that name in the store", folder),
			"give it another name with --as NAME, or first run "+a.Scope.Command("remove "+s.Name))
	}
	return nil
}

func (a *addition) link(s *plan.Skill, folder string) error {
	table := manifest.Skill{Source: a.relative(folder), Link: true}
	if err := a.claim(s, table); err != nil {
		return err
	}
	if err := checkReplaceable(a.plan, s); err != nil {
		return err
	}
	if _, inside := txn.Within(a.Scope.Root, folder); !inside && a.Scope.Shared() && !a.DryRun {
		if err := policy.Grant(a.Scope, policy.LinkClaim(folder)); err != nil {
			return err
		}
	}
	if err := dropProfilePatch(s, manifest.Locked{Source: table.Source}); err != nil {
		return err
	}
	s.Declared.Source, s.Declared.Path, s.Declared.Ref, s.Declared.Link = table.Source, "", "", true
	s.Locked = &manifest.Locked{Source: table.Source, Kind: manifest.Linked}
	return s.Link(folder)
}

// relink restores a link that the manifest declares.
func relink(p *plan.Plan, s *plan.Skill) error {
	folder, err := store.Local(p.Store.Scope, s.Declared)
	if err != nil {
		return err
	}
	if err := checkReplaceable(p, s); err != nil {
		return err
	}
	if s.Locked == nil || !s.Locked.Satisfies(s.Declared) {
		s.Locked = &manifest.Locked{Source: s.Declared.Source, Path: s.Declared.Path, Kind: manifest.Linked}
	}
	return s.Link(folder)
}

// checkReplaceable refuses to put a link in the place of files that the user has edited.
func checkReplaceable(p *plan.Plan, s *plan.Skill) error {
	if s.Linked != "" || untouched(p, s) {
		return nil
	}
	return problem.With(fmt.Errorf("%s holds edits that a link would replace", p.Store.Scope.Show(p.Store.Path(s.Name))),
		"copy them to the linked folder, then delete that one")
}
