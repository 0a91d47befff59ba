package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/metier/metier/internal/policy"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/source/httpclient"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/merge"
)

// move is what following its profiles does to one skill or pack. It goes with a Download, whose Locked is the entry as
// the profiles have it, and whose Files are upstream's, or nil where the scope has that version already.
type move struct {
	asked   []*profile // those that give it, or gave it
	gift    *gift      // the version to have; nil if no profile gives it any more
	changes bool       // its lock entry is to change
	patch   []byte     // the profile's saved patch
	files   tree.Tree  // upstream's with that patch

	old    tree.Tree // what files take the place of, once the plan has looked
	oldErr error
}

// askedBy returns an update's request as it holds for the move of one key. keys are what its names mean.
// --force drops only the edits of the skills that were named, by themselves or by their profile.
func (m *move) askedBy(req Update, keys []string, key string) Update {
	switch {
	case len(req.Names) == 0, slices.Contains(keys, key):
		return req
	case m.concerns(keys, key):
		return Update{OnConflict: req.OnConflict}
	}
	return Update{}
}

// concerns reports whether some keys hold that of the move, or of one of its profiles.
func (m *move) concerns(keys []string, key string) bool {
	return slices.Contains(keys, key) || slices.ContainsFunc(m.asked, func(pr *profile) bool { return slices.Contains(keys, pr.Name) })
}

// clashBetween is the error of two profiles that give one name different files.
type clashBetween struct{ a, b *gift }

func (e *clashBetween) Error() string {
	return fmt.Sprintf("the profiles %s and %s clash: the first has it from %s, and the second from %s", e.a.name, e.b.name, e.a.describe(), e.b.describe())
}

// followProfiles reads profiles, and returns a download with a move for all that they give or gave. From then on the
// downloader's scope is held to their policies.
func (d *downloader) followProfiles(ctx context.Context, st *store.Store, asked []*profile) ([]*Download, error) {
	if len(asked) == 0 {
		return nil, nil
	}
	coming := st.Profiles
	for _, pr := range asked {
		if pr.gifts == nil { // else add has read it
			if err := d.readProfile(ctx, st, pr); err != nil {
				return nil, err
			}
		}
		if pr.Err == nil {
			coming = coming.With(pr.name, pr.locked)
		}
	}
	d.profiles, d.Scope = asked, d.Scope.WithProfiles(coming)
	read := slices.DeleteFunc(slices.Clone(asked), func(pr *profile) bool { return pr.Err != nil })
	keys := d.followedKeys(st, read)
	for _, pr := range slices.DeleteFunc(slices.Clone(read), (*profile).leaves) {
		if err := pr.loadOwn(ctx, st, keys); err != nil {
			return nil, orAlarm(err)
		}
	}
	var downloads []*Download
	denials := policy.LoadDenials(d.Scope.Env)
	for _, key := range keys {
		if dl := d.moveOf(st, key, read, denials); dl != nil {
			downloads = append(downloads, dl)
		}
	}
	refuseNamesakes(st, downloads)
	err := d.getGifts(ctx, st, downloads)
	for _, pr := range read {
		pr.settle(st, downloads)
	}
	return downloads, err
}

// followedKeys returns, sorted, what the profiles give or gave, less what the scope has by its own choice.
func (d *downloader) followedKeys(st *store.Store, profiles []*profile) []string {
	var keys []string
	for _, pr := range profiles {
		var kept []string
		for _, key := range slices.Sorted(maps.Keys(pr.gifts)) {
			switch {
			case pr.table.Excludes(key):
			case isOwnChoice(st, key, pr.gifts[key]):
				kept = append(kept, key)
			default:
				keys = append(keys, key)
			}
		}
		if len(kept) > 0 {
			pr.remarks = append(pr.remarks, "your own choice wins over its "+problem.Some(kept, 10))
		}
		for key, locked := range st.Locked {
			if _, gave := locked.Profiles[pr.name]; gave && !isOwnChoice(st, key, nil) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// isOwnChoice reports whether the scope has a skill or a pack of this name that no profile decides. g may be nil.
func isOwnChoice(st *store.Store, key string, g *gift) bool {
	name, isPack := manifest.PackName(key)
	if _, downloaded := st.Declared.Downloads[name]; downloaded && isPack {
		return true
	}
	if written, _ := st.Declared.Written(key); written.Source != "" {
		return true
	}
	if !st.Holds(key) || !st.Own(key) {
		return false
	}
	if g == nil || g.err != nil || st.LockFile.Exists() || st.Declared.Profiles[g.name].Source == "" {
		return true
	}
	// A clone that has lost its lock holds what the profile once gave. Only the files tell, once the gift's are known.
	files, _ := st.Files(key, st.Path(key))
	return g.entry.Digest != "" && !files.Is(cmp.Or(g.given.Patched, g.entry.Digest))
}

// moveOf returns the download that brings one key to what its profiles have. It is nil if the deny list is against that.
func (d *downloader) moveOf(st *store.Store, key string, read []*profile, denials policy.Denials) *Download {
	have, m := st.Locked.Get(key), &move{}
	dl := &Download{Name: key, Table: have.Table(), move: m}
	var gifts []*gift
	for _, name := range st.Declared.Givers(key, have) {
		if !slices.ContainsFunc(read, func(pr *profile) bool { return pr.name == name }) {
			gifts = append(gifts, &gift{name: name, given: have.Profiles[name], entry: have})
		}
	}
	for _, pr := range read {
		g := pr.gifts[key]
		gives := g != nil && !pr.table.Excludes(key)
		if gives {
			gifts = append(gifts, g)
		}
		if _, gave := have.Profiles[pr.name]; gives || gave {
			m.asked = append(m.asked, pr)
		}
	}
	if len(gifts) == 0 {
		m.changes = true
		return dl
	}
	m.gift = gifts[max(0, slices.IndexFunc(gifts, func(g *gift) bool { return g.isLocked(have) }))]
	if isOwnChoice(st, key, m.gift) {
		return nil
	}
	dl.Table = m.gift.entry.Table()
	if err := st.SubjectOf(key, dl.Table, m.gift.entry).Judge(denials).Whole; policy.IsDenied(err) {
		if have.Source == "" {
			m.asked[0].remarks = append(m.asked[0].remarks, fmt.Sprintf("%s is left out, since it %v", key, err))
		}
		return nil
	}
	if dl.Err = d.checkGifts(key, gifts); dl.Err != nil {
		return dl
	}
	entry := m.gift.entry
	if m.gift.isLocked(have) {
		entry = have
		entry.Needs = m.gift.entry.Needs
	}
	entry.Profiles = map[string]manifest.Given{}
	for _, g := range gifts {
		entry.Profiles[g.name] = g.given
	}
	dl.entry = &entry
	m.changes = !m.gift.isLocked(have) || !dl.Locked().Equal(have)
	return dl
}

// checkGifts fails unless the profiles agree on a sound version.
func (d *downloader) checkGifts(key string, gifts []*gift) error {
	for _, g := range gifts {
		if g.err != nil {
			return fmt.Errorf("in the profile %s: %w", g.name, g.err)
		}
	}
	for _, g := range gifts[1:] {
		if !g.agrees(gifts[0]) {
			next := fmt.Sprintf("do without one's by exclude = [%q] under its table, or --exclude as you add it; or add the skill from its source yourself", key)
			if gifts[0].from == nil {
				next = d.Scope.Command("update") + " asks both; if they still differ, " + next
			}
			return problem.Conflict.With(&clashBetween{gifts[0], g}, next)
		}
	}
	return nil
}

// refuseNamesakes refuses a new name that differs from another only in letter case, which some systems ignore.
func refuseNamesakes(st *store.Store, downloads []*Download) {
	spelt := map[string]string{}
	for _, key := range st.Names() {
		spelt[tree.Fold(key)] = key
	}
	for _, dl := range downloads {
		other := cmp.Or(spelt[tree.Fold(dl.Name)], dl.Name)
		spelt[tree.Fold(dl.Name)] = other
		if other != dl.Name && dl.Err == nil && dl.move.gift != nil {
			dl.Err = problem.With(fmt.Errorf("it and %s are one name on macOS and Windows", other), "once that one is gone, run "+st.Scope.Command("update"))
		}
	}
}

// getGifts gives files to the downloads whose version the scope lacks. Those come from their true origins, so a profile
// cannot pass its own files off as another source's.
func (d *downloader) getGifts(ctx context.Context, st *store.Store, downloads []*Download) error {
	var wanted, remote []*Download
	fetched := map[string]*Download{}
	for _, dl := range downloads {
		g := dl.move.gift
		if dl.Err != nil || g == nil || g.isLocked(st.Locked.Get(dl.Name)) {
			continue
		}
		wanted, fetched[dl.Name] = append(wanted, dl), g.files
		if g.files == nil {
			fetched[dl.Name] = lockedDownload(dl.Name, g.entry)
			fetched[dl.Name].asLocked = false // its licence is read from the origin too
			remote = append(remote, fetched[dl.Name])
		}
	}
	if err := d.get(ctx, st, remote); err != nil {
		return err
	}
	for _, dl := range wanted {
		dl.Err = d.takeGift(ctx, st, dl, fetched[dl.Name])
		if err := alarm(dl.Err); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// takeGift completes a download with what the origin gave. What the files may do is read from them, not from the profile.
func (d *downloader) takeGift(ctx context.Context, st *store.Store, dl, got *Download) (err error) {
	m, want := dl.move, dl.Locked()
	switch {
	case got.Err != nil:
		return got.Err
	case got.Locked().Digest == want.Digest:
	case want.Kind == source.Builtin:
		return otherMetier(st, dl.Name, want, got.Locked())
	default:
		return m.gift.from.fault(fmt.Errorf("%s: %w: the profile %s has locked %s, but %s gives %s",
			dl.Name, httpclient.ErrChecksum, m.gift.name, want.Digest, want.Source, got.Locked().Digest))
	}
	locked := got.Locked()
	locked.Source, locked.Path, locked.Ref = want.Source, want.Path, want.Ref
	locked.Needs, locked.Unsure, locked.Profiles = want.Needs, want.Unsure, want.Profiles
	locked.Version, locked.Claimed = cmp.Or(locked.Version, want.Version), want.Claimed
	dl.entry, dl.Files, dl.warnings, dl.snap, m.files = &locked, got.Files, got.warnings, got.snap, got.Files
	if m.gift.given.Patched == "" {
		return nil
	}
	if m.patch, m.files, err = d.patchOf(ctx, dl); err != nil {
		return err
	}
	patched, err := redescribe(st, dl.Name, locked, m.files.WithExecutables(want.Executables))
	patched.Patched = m.gift.given.Patched
	dl.entry = &patched
	return err
}

// patchOf returns the profile's saved patch for a download, and the files that it gives.
func (d *downloader) patchOf(ctx context.Context, dl *Download) (patch []byte, files tree.Tree, err error) {
	g := dl.move.gift
	origin, _ := g.from.Locked().Origin() // it was opened
	if err := policy.Load(d.Scope.Env).CheckSignature(origin, ""); err != nil {
		return nil, nil, problem.With(fmt.Errorf("the patch of the profile %s: %w", g.name, err),
			"no patch is signed; add the skill from its source yourself, or ask the profile's owner to publish a signed version with the change")
	}
	patch, err = g.from.file(ctx, ".metier", "patches", dl.Name+".patch")
	if err != nil {
		return nil, nil, err
	}
	if patch != nil {
		files, err = merge.Apply(ctx, dl.Files, patch)
	}
	if err != nil || patch == nil || files.Digest() != g.given.Patched {
		why := errors.New("its patch in the profile " + g.name + " is missing, or does not give the files that are locked there")
		return nil, nil, cmp.Or(ctx.Err(), g.from.fault(problem.With(why, "run `metier diff "+dl.Name+" --save` there, and commit the patch")))
	}
	return patch, files, nil
}

// settle works out whether following the profile changes the scope. If not, the version that is locked stays, so that
// a commit which concerns no skill and no policy changes no follower's lock.
func (pr *profile) settle(st *store.Store, downloads []*Download) {
	have := st.Profiles.Of(pr.name)
	moves := func(dl *Download) bool {
		return slices.Contains(dl.move.asked, pr) && dl.move.changes && !st.Declared.Skills[dl.Name].Pinned
	}
	pr.changed = pr.leaves() || !have[pr.name].Satisfies(pr.table) || !have.SamePolicies(pr.locked) ||
		!slices.Equal(slices.Sorted(maps.Keys(have)), slices.Sorted(maps.Keys(pr.locked))) || slices.ContainsFunc(downloads, moves)
	if !pr.changed {
		pr.locked, pr.entry = have, new(have[pr.name].Entry())
	}
}

// profilesAmong returns the profiles that some keys name, or that give them, and the keys that are left.
func profilesAmong(st *store.Store, keys []string) (profiles []*profile, rest []string) {
	var names []string
	for _, key := range keys {
		givers := st.Declared.Givers(key, st.Locked.Get(key))
		if name, ok := manifest.ProfileName(key); ok {
			givers = []string{name}
		}
		if len(givers) == 0 {
			rest = append(rest, key)
		}
		names = manifest.Union(names, givers)
	}
	slices.Sort(names)
	for _, name := range names {
		profiles = append(profiles, askProfile(st, name, st.Declared.Profiles[name]))
	}
	return profiles, rest
}
