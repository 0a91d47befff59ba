package plan

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/tree/watch"
	"github.com/metier/metier/internal/tree/worktree"
)

// A team commits its mirrors, so they must be of one kind in every clone. Where one machine cannot link, that is copies.

// needsCopies reports whether the batch writes a copy for want of links, in a place that git shares with the team.
func (p *Plan) needsCopies(b *batch) bool {
	s := p.Store.Scope
	if p.canLink || p.acceptsCommit || !s.Shared() || p.workTree() == "" {
		return false
	}
	private := map[string]bool{}
	for _, op := range b.private {
		private[op.Path] = true
	}
	var shared []string
	for _, op := range b.mirror {
		_, installed := b.lock[store.Holder(p.record.Copies[p.Store.Area.Short(op.Path)].Skill)]
		ignored := private[op.Path] || b.hidden[op.Path] || installed && !p.Store.Declared.Vendor
		if op.Was.Kind != txn.KindDir && p.Mirrors.StandsIn(op.Path) && !ignored {
			shared = append(shared, op.Path)
		}
	}
	if len(shared) == 0 {
		return false
	}
	rules := p.gitRulesFor(shared...)
	return slices.ContainsFunc(shared, func(path string) bool { return !rules[path].Ignores() })
}

// moveToCopies has the manifest ask for copies of every skill. It follows the command's own part of the plan.
func (p *Plan) moveToCopies() {
	p.Mirror = manifest.Copy
	for _, name := range p.Store.Held() {
		p.Include(name)
	}
	for _, s := range p.skills {
		if s.Declared.Mirror == manifest.Link {
			s.Declared.Mirror = ""
		}
	}
	p.Notef("links cannot be made here, so %s now has `mirror = \"copy\"`, which works in every clone; commit it with the copies",
		p.Store.Scope.Show(p.Store.Scope.Manifest()))
}

// copiesToStage returns, from the scope's root, the copies at which git may still track a link.
func (p *Plan) copiesToStage(b *batch) []string {
	if !p.Store.Scope.Shared() {
		return nil
	}
	var copies []string
	for _, op := range b.mirror {
		if op.Now.Kind == txn.KindDir && op.Was.Kind != txn.KindDir && op.Was.Kind != txn.KindNone {
			copies = append(copies, p.Store.Area.Short(op.Path))
		}
	}
	if p.whole { // an earlier change may have been cut short, or the index reset since
		for _, place := range slices.Sorted(maps.Keys(p.record.Copies)) {
			if !p.record.Copies[place].Users {
				copies = append(copies, place)
			}
		}
	}
	slices.Sort(copies)
	return slices.Compact(copies)
}

// stageCopies stages those of the copies at which git tracks a link, and returns a note on that, or "". Until then git
// would list no edit in such a copy, and `git stash` and `git restore` would delete it to put the link back.
func stageCopies(ctx context.Context, s scope.Scope, copies []string) string {
	if len(copies) == 0 {
		return ""
	}
	git := worktree.Git{}
	links, _ := git.TrackedAsFiles(ctx, s.Root, parentsOf(copies), copies) // what git cannot list, it cannot restore
	if len(links) == 0 {
		return ""
	}
	rules := slices.DeleteFunc(attributeFiles(links), func(file string) bool {
		_, err := watch.Disk.Lstat(s.Area(nil).Long(file))
		return err != nil
	})
	folders := strings.Join(parentsOf(links), " ")
	if err := git.Stage(ctx, s.Root, slices.Concat(links, rules)); err != nil {
		return fmt.Sprintf("git tracks links where copies now stand, and could delete edits in those; run `git add %s` first (%v)", folders, err)
	}
	return "staged the copies that replace links in git, so that git sees edits to them; commit before you add files to them"
}

// followInIndex has git's index follow an undo that traded copies and links.
func followInIndex(ctx context.Context, o Options, actions []txn.Action) {
	s, git := o.Scope, worktree.Git{}
	var copies, links []string
	for _, a := range actions {
		switch isMirror := path.Base(path.Dir(a.Path)) == "skills" && a.Do == "replace"; {
		case !isMirror || !s.Shared():
		case a.Kind == txn.KindDir:
			copies = append(copies, a.Path)
		default:
			links = append(links, a.Path)
		}
	}
	note := stageCopies(ctx, s, copies)
	if len(links) > 0 {
		// Otherwise `git add` would take the file that stands for a link as a plain one.
		committed, _ := git.Query(ctx, s.Root, nil, append([]string{"--literal-pathspecs", "ls-tree", "-r", "-z", "--name-only", "HEAD", "--"}, parentsOf(links)...)...)
		links = slices.DeleteFunc(links, func(link string) bool { return !slices.Contains(committed, link) })
	}
	if len(links) > 0 {
		if err := git.Unstage(ctx, s.Root, slices.Concat(links, attributeFiles(links))); err != nil {
			note = fmt.Sprintf("the copies are still staged; run `git reset %s` (%v)", strings.Join(parentsOf(links), " "), err)
		}
	}
	if note != "" && o.Notify != nil {
		o.Notify(note)
	}
}

func parentsOf(paths []string) []string {
	var parents []string
	for _, p := range paths {
		parents = append(parents, path.Dir(p))
	}
	slices.Sort(parents)
	return slices.Compact(parents)
}

// attributeFiles returns the files that keep git from changing the line ends in these mirrors. See Mirrors.RulesFor.
func attributeFiles(mirrors []string) []string {
	var files []string
	for _, folder := range parentsOf(mirrors) {
		if above := path.Dir(folder); above != "." {
			folder = above
		}
		files = append(files, path.Join(folder, ".gitattributes"))
	}
	return files
}
