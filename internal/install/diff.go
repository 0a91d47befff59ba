package install

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/merge"
)

// Delta is how two versions of one skill differ.
type Delta struct {
	Name  string            `json:"name"`
	Files []tree.Difference `json:"files"`
	Diff  string            `json:"diff"`            // in git's format
	Patch string            `json:"patch,omitempty"` // the file of its saved edits, which Diff leaves out
	Error string            `json:"error,omitempty"`
	Next  string            `json:"next,omitempty"`
}

// Diff returns the edits of the named skills, or for none of all that have any. With upstream it
// returns what an update would bring instead. It changes nothing in the scope.
func (in Installer) Diff(ctx context.Context, names []string, upstream bool) ([]Delta, error) {
	in.DryRun = true
	d := downloader{Installer: in}
	defer d.close()
	for _, late := range in.lateEdits() {
		if in.Notify != nil {
			in.Notify(late.Path + ": " + late.Problem + "; " + late.Next)
		}
	}
	var deltas []Delta
	_, err := in.run(ctx, "diff", func(p *plan.Plan) error {
		choose := sourced
		if upstream {
			choose = updatable
		}
		names, err := choose(p.Store, names)
		if err != nil {
			return err
		}
		latest := make([]*Download, len(names))
		if upstream {
			if latest, err = d.latest(ctx, p.Store, names); err != nil {
				return err
			}
			deltas = d.profileDeltas(ctx, p.Store, names, latest)
			latest = slices.DeleteFunc(latest, func(dl *Download) bool { return dl.move != nil && !dl.move.concerns(names, dl.Name) })
			names = names[:0]
			for _, dl := range latest {
				names = append(names, dl.Name)
			}
		}
		for i, name := range names {
			if delta := d.delta(ctx, p, p.Open(name), latest[i]); len(delta.Files) > 0 || delta.Error != "" || delta.Patch != "" {
				deltas = append(deltas, delta)
			}
		}
		return ctx.Err()
	})
	return deltas, err
}

func (d *downloader) delta(ctx context.Context, p *plan.Plan, s *plan.Skill, latest *Download) Delta {
	from, to, err := d.sides(ctx, p, s, latest)
	if err != nil {
		return failedDelta(s.Name, err)
	}
	delta := compare(ctx, s.Name, from, to)
	if delta.Error == "" && latest == nil && s.Locked.Patched != "" {
		delta.Patch = p.Store.Scope.Show(p.Store.PatchPath(s.Name))
	}
	return delta
}

func compare(ctx context.Context, name string, from, to tree.Tree) Delta {
	text, err := merge.Diff(ctx, name, from, to)
	if err != nil {
		return failedDelta(name, err)
	}
	return Delta{Name: name, Files: tree.Diff(from, to), Diff: string(text)}
}

func failedDelta(name string, err error) Delta {
	return Delta{Name: name, Error: source.Redact(err.Error()), Next: problem.Hint(err)}
}

func (d *downloader) sides(ctx context.Context, p *plan.Plan, s *plan.Skill, latest *Download) (from, to tree.Tree, err error) {
	switch {
	case latest != nil && latest.move != nil:
		if s.Locked != nil && latest.Files != nil && latest.Err == nil {
			from, err = d.givenFiles(ctx, p, s)
		}
		return from, latest.move.files, cmp.Or(latest.Err, err)
	case s.Locked == nil:
		return nil, nil, problem.With(errors.New("it is not locked yet"), "run "+d.Scope.Command("install"))
	case latest != nil && (latest.Err != nil || sameFiles(*s.Locked, latest.Locked())):
		return nil, nil, latest.Err
	case latest != nil:
		from, err = d.unpatched(ctx, p, s)
		return from, latest.Files, err
	case s.Stuck != nil, s.Files == nil:
		return nil, nil, checkInstalled(p, s)
	}
	from = mergeBase(p, s)
	if from == nil && untouched(p, s) {
		return nil, nil, nil
	} else if from == nil {
		from, err = d.expected(ctx, p, s)
	}
	if err != nil {
		return nil, nil, err
	}
	to, err = p.Store.TeamVersion(ctx, s.Name, s.Files, from)
	return from, to.Filter(func(f tree.File) bool { return tree.CheckPath(f.Path) == nil }), err
}
