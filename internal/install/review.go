package install

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/tree"
)

// Watcher follows an update, in order to describe it.
type Watcher interface {
	// Standings hears how the entries stand against their sources, before anything is planned.
	Standings([]Standing)
	// Step hears of each entry that the plan locks anew, also one that comes along, and refuses it by failing.
	// It may hear of one twice, and the scan may yet refuse it.
	Step(context.Context, Step) error
}

// Review asks for an update in which each new version is judged first. What lands is what was judged.
type Review struct {
	Refs  map[string]string      // the entries, by key, each with the ref to move to; "" keeps its own
	Judge func(Step) error       // refuses an entry by failing. It may see one twice, and never sees one that is current
	Also  func(*plan.Plan) error // adds to the same transaction

	// Waiting hears of the skills that a pack's source has gained and its include list keeps out, even if it is current.
	Waiting func(key string, skills []string)
}

// Step is an entry's locked version and its source's latest. The files can be read while it is judged.
type Step struct {
	Key      string
	From, To manifest.Locked
	Old, New tree.Tree // upstream's, without the user's edits
	OldErr   error     // why Old is missing
	Powers   []string  // what a profile gains. Its Old and New are its policies, and a list of what it gives
}

// OpenStore reads the scope for a Review, and returns the client with which its sources are asked.
func (in Installer) OpenStore(ctx context.Context) (*store.Store, fetch.Client, error) {
	st, err := in.readUsedStore(ctx)
	if err != nil {
		return nil, fetch.Client{}, err
	}
	return st, in.client(st.Settings.Limits), nil
}

// Review is Update for entries of a scope as OpenStore found it.
func (in Installer) Review(ctx context.Context, st *store.Store, verb string, req Review) (plan.Report, error) {
	d := downloader{Installer: in, discover: true}
	defer d.close()
	var downloads []*Download
	for key, ref := range req.Refs {
		dl := updateDownload(key, st.Declared.Skills[key], st.Locked.Get(key))
		dl.moveRef(ref)
		downloads = append(downloads, dl)
	}
	if err := eachSource(ctx, downloads, func(group []*Download) error { return d.fillLatest(ctx, st, group) }); err != nil {
		return plan.Report{}, err
	}
	for _, dl := range downloads {
		req.Waiting(dl.Name, d.newlyWaiting(ctx, st, dl))
	}
	return in.runWith(ctx, in.installing(plan.Update, verb), func(p *plan.Plan) error {
		for _, dl := range downloads {
			if dl.Err != nil || !sameFiles(st.Locked.Get(dl.Name), dl.Locked()) {
				s := p.Open(dl.Name)
				s.Refuse(d.review(ctx, st, p, s, dl, req))
			}
		}
		if err := req.Also(p); err != nil {
			return err
		}
		return ctx.Err()
	})
}

// review updates a skill if the review's judge lets it.
func (d *downloader) review(ctx context.Context, st *store.Store, p *plan.Plan, s *plan.Skill, dl *Download, req Review) error {
	if dl.Err != nil {
		return dl.Err
	}
	if err := checkUnmoved(st, p, s); err != nil {
		return err
	}
	step := Step{Key: dl.Name, From: st.Locked.Get(dl.Name), To: dl.Locked(), New: dl.Files}
	step.Old, step.OldErr = d.unpatched(ctx, p, s)
	if err := req.Judge(step); err != nil {
		return err
	}
	if err := d.update(ctx, st, p, s, dl, Update{}); err != nil || !manifest.IsPack(s.Name) || !s.Replaced() {
		return err
	}
	return d.recordDependencies(ctx, p, s, dl)
}

// showSteps tells a watcher of the entries whose files or ref the plan changes.
func (d *downloader) showSteps(ctx context.Context, p *plan.Plan, downloads []*Download, w Watcher) {
	st, moves := p.Store, map[string]*move{}
	for _, dl := range downloads {
		moves[dl.Name] = dl.move
	}
	for _, s := range p.Opened() {
		from, had := st.Locked.Lookup(s.Name)
		if m := moves[s.Name]; m != nil { // its profile's patch counts as upstream's
			if !s.Stopped() && m.files != nil && !s.Locked.Equal(from) {
				s.Refuse(w.Step(ctx, Step{Key: s.Name, From: from, To: *s.Locked, Old: m.old, New: m.files, OldErr: m.oldErr}))
			}
			continue
		}
		if s.Stopped() || s.Locked == nil || s.Locked.Digest == "" || sameFiles(from, *s.Locked) && from.Ref == s.Locked.Ref {
			continue
		}
		step := Step{Key: s.Name, From: from, To: *s.Locked}
		if had {
			step.Old, step.OldErr = d.upstreamOf(ctx, st, s.Name, from, s.Stored(), st.Base(s.Name))
		}
		var err error
		if step.New, err = d.upstreamOf(ctx, st, s.Name, step.To, s.Files); err == nil {
			err = w.Step(ctx, step)
		}
		s.Refuse(err)
	}
}

// upstreamOf returns the files that an entry locks, without any edit or patch. It downloads them unless they are at hand.
func (d *downloader) upstreamOf(ctx context.Context, st *store.Store, key string, l manifest.Locked, atHand ...tree.Tree) (tree.Tree, error) {
	for _, files := range atHand {
		if pristine := st.Pristine(ctx, key, files, l.Digest); pristine != nil {
			return pristine.WithExecutables(l.Executables), nil
		}
	}
	dl := lockedDownload(key, l)
	if err := cmp.Or(d.get(ctx, st, []*Download{dl}), dl.Err); err != nil {
		return nil, err
	}
	if dl.Locked().Digest != l.Digest {
		return nil, errors.New("its source no longer has that version")
	}
	return dl.Files, nil
}

// Gains lists the powers of an entry's next files that its old ones lack, as in a [Gain].
func Gains(st *store.Store, key string, old, next tree.Tree) []string {
	of := func(files tree.Tree) []string {
		l, _ := redescribe(st, key, manifest.Locked{}, files) // files that cannot be read declare nothing
		return powers(st, key, l, files)
	}
	had := of(old)
	return slices.DeleteFunc(of(next), func(power string) bool { return slices.Contains(had, power) })
}
