package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/merge"
)

// SavePatch makes the edits of the named skills, or for none of all, part of what the lock names, so that every clone gets them.
// A skill that no longer differs from its source loses its patch.
func (in Installer) SavePatch(ctx context.Context, names []string) (plan.Report, error) {
	d := downloader{Installer: in}
	defer d.close()
	return in.run(ctx, "diff --save", func(p *plan.Plan) error {
		names, err := sourced(p.Store, names)
		for _, name := range names {
			s := p.Open(name)
			s.Refuse(d.save(ctx, p, s))
		}
		return err
	})
}

func (d *downloader) save(ctx context.Context, p *plan.Plan, s *plan.Skill) error {
	if err := checkInstalled(p, s); err != nil {
		return err
	}
	upstream, err := d.unpatched(ctx, p, s)
	if err != nil {
		return err
	}
	edited, err := p.Store.TeamVersion(ctx, s.Name, s.Files, upstream)
	if err != nil {
		return err
	}
	edited = forPatch(ctx, p, s, edited, upstream)
	for _, f := range edited {
		if err := tree.CheckPath(f.Path); err != nil {
			return problem.With(err, "a patch cannot hold that; move it out of the skill, and save again")
		}
	}
	if i := slices.IndexFunc(edited, func(f tree.File) bool { return f.Link }); i >= 0 {
		return problem.With(fmt.Errorf("%s is a link, which a patch cannot hold", edited[i].Path), "put the file itself in its place, or move it out of the skill")
	}
	if !tree.ExecBits {
		edited = edited.WithExecutables(s.Locked.Executables)
	}
	if edited.Digest() != s.Locked.Expected() {
		if err := s.Pinned(); err != nil {
			return err
		}
	}
	if err := setPatch(ctx, p, s, *s.Locked, upstream, edited); err != nil {
		return err
	}
	s.Rebase(edited)
	if s.Locked.Patched != "" {
		s.Notef("its edits are in %s; commit that with the lock", p.Store.Scope.Show(p.Store.PatchPath(s.Name)))
	}
	return nil
}

// forPatch returns a skill's edited files without the differences that no patch should hold: those in a node_modules
// that the source ships, and the files and executable bits that git did not bring to this clone.
func forPatch(ctx context.Context, p *plan.Plan, s *plan.Skill, edited, upstream tree.Tree) tree.Tree {
	modules := upstream.Filter(func(f tree.File) bool { return tree.InNodeModules(f.Path) })
	absent := p.Store.KeptFromGit(ctx, s.Name, edited, upstream)
	files := tree.New(slices.Concat(slices.Concat(edited, absent).Omit(tree.InNodeModules), modules)...)
	if left := editsOf(files.Except(absent), edited); len(left) > 0 {
		s.Notef("no patch takes node_modules, so these stay on this machine: %s", brief(left))
	}
	meant := files.WithExecutables(append(files.Executables(), s.Locked.Executables...))
	return p.Store.Regained(ctx, p.Store.Path(s.Name), files, meant)
}

// checkInstalled fails unless the store holds the version that the lock names, edited or not.
func checkInstalled(p *plan.Plan, s *plan.Skill) error {
	recorded := p.Store.Recorded.Skills[s.Name]
	switch {
	case s.Stuck != nil:
		return s.Stuck
	case s.Files == nil, s.Locked == nil, recorded != "" && recorded != s.Locked.Expected() && !s.Files.Is(s.Locked.Expected()):
		return problem.With(errors.New("the version that the lock names is not installed"), "run "+p.Store.Scope.Command("install")+" first")
	}
	return nil
}

// setPatch locks upstream's files with the patch that leads to edited, if they differ.
func setPatch(ctx context.Context, p *plan.Plan, s *plan.Skill, locked manifest.Locked, upstream, edited tree.Tree) error {
	locked, err := redescribe(p.Store, s.Name, locked, edited)
	if err != nil {
		return err
	}
	var patch []byte
	locked.Patched = ""
	if edited.Digest() != locked.Digest {
		locked.Patched = edited.Digest()
		if patch, err = merge.Patch(ctx, upstream, edited); err != nil {
			return err
		}
	}
	s.Locked = &locked
	return s.SetPatch(patch)
}

// patched returns upstream's files with the skill's saved patch applied, if the lock names one.
func patched(ctx context.Context, p *plan.Plan, name string, locked manifest.Locked, upstream tree.Tree) (tree.Tree, error) {
	if locked.Patched == "" {
		return upstream, nil
	}
	file, err := p.Store.Patch(name)
	var files tree.Tree
	switch {
	case err != nil:
	case !file.Exists():
		err = errors.New("it is missing")
	default:
		files, err = merge.Apply(ctx, upstream, file.Data)
		if err == nil && files.Digest() != locked.Patched {
			err = errors.New("it does not give the files that the lock names")
		}
	}
	if err != nil {
		return nil, problem.With(fmt.Errorf("its patch %s: %w", p.Store.Scope.Show(p.Store.PatchPath(name)), err),
			"restore the patch with git, or write it anew with "+p.Store.Scope.Command("diff "+name+" --save")+" where the skill is installed")
	}
	return files, nil
}

// unpatched returns the locked files as the source has them. It downloads them only if it cannot work them out.
func (d *downloader) unpatched(ctx context.Context, p *plan.Plan, s *plan.Skill) (tree.Tree, error) {
	if files := atHand(ctx, p, s); files != nil {
		if s.Locked.Patched == "" {
			return files, nil
		}
		files = revert(ctx, p, s, files)
		if files != nil {
			return files, nil
		}
	}
	return d.locked(ctx, p, s)
}

// revert returns upstream's files from the patched ones, or nil if the saved patch does not lead there.
func revert(ctx context.Context, p *plan.Plan, s *plan.Skill, patched tree.Tree) tree.Tree {
	file, err := p.Store.Patch(s.Name)
	if err != nil {
		return nil
	}
	if files, err := merge.Revert(ctx, patched, file.Data); err == nil && files.Digest() == s.Locked.Digest {
		return files
	}
	return nil
}

// expected returns the files that the lock names, patch included. It downloads them only if they are not at hand.
func (d *downloader) expected(ctx context.Context, p *plan.Plan, s *plan.Skill) (tree.Tree, error) {
	if files := atHand(ctx, p, s); files != nil {
		return files, nil
	}
	upstream, err := d.locked(ctx, p, s)
	if err != nil {
		return nil, err
	}
	return patched(ctx, p, s.Name, *s.Locked, upstream)
}

func (d *downloader) locked(ctx context.Context, p *plan.Plan, s *plan.Skill) (tree.Tree, error) {
	dl := lockedDownload(s.Name, *s.Locked)
	if err := d.get(ctx, p.Store, []*Download{dl}); err != nil {
		d.alarm = cmp.Or(d.alarm, err)
		return nil, err
	}
	if dl.Err == nil && dl.Locked().Digest != s.Locked.Digest {
		dl.Err = mismatch(p, s, dl)
		if immutable(s.Locked.Kind) {
			dl.Err = alarm(dl.Err)
			d.alarm = cmp.Or(d.alarm, dl.Err)
		} else {
			dl.Err = problem.With(fmt.Errorf("%s no longer has the locked version, and nothing here records it", source.Redact(s.Locked.Source)),
				p.Store.Scope.Command("update "+s.Name+" --keep")+" locks the present version, and keeps your files")
		}
	}
	return dl.Files, dl.Err
}

// carryPatch locks a new upstream version with the skill's saved patch merged onto it, and returns the patched files.
func (d *downloader) carryPatch(ctx context.Context, p *plan.Plan, s *plan.Skill, locked manifest.Locked, upstream tree.Tree, how OnConflict) (tree.Tree, error) {
	base, err := d.unpatched(ctx, p, s)
	if err != nil {
		return nil, err
	}
	files, err := d.mergePatch(ctx, p, s, base, upstream, how)
	if err != nil {
		return nil, err
	}
	return files, setPatch(ctx, p, s, locked, upstream, files)
}

// mergePatch returns another version of a skill, theirs, with the changes that its saved patch makes to base.
func (d *downloader) mergePatch(ctx context.Context, p *plan.Plan, s *plan.Skill, base, theirs tree.Tree, how OnConflict) (tree.Tree, error) {
	ours, err := d.expected(ctx, p, s)
	if err != nil {
		return nil, err
	}
	if how == Force {
		ours, theirs = theirs, ours
	}
	files, conflicts, err := merge.Trees(ctx, base, ours, theirs)
	switch {
	case err != nil:
		return nil, err
	case len(conflicts) == 0:
	case how == Force:
		s.Displace()
		s.Notef("dropped the saved patch's changes to %s; %s brings them back", names(conflicts), p.Store.Scope.Command("undo"))
	case how == Keep:
		s.Notef("kept modified, in the saved patch: %s", names(conflicts))
	default:
		return nil, conflictError(p, s, "its saved patch conflicts", p.Store.Scope.Show(p.Store.PatchPath(s.Name)), conflicts)
	}
	return files, nil
}
