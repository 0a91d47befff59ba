package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/metier/metier/internal/pack"
	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/policy"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/tree"
)

// dependent is a pack of the plan whose dependencies are to be met.
type dependent struct {
	needer
	entry *pack.Entry // nil unless a marketplace lists it
	home  market      // where its dependencies are looked for
}

// pushPack queues a pack that the plan has taken from a download. o is its offer, if it was chosen as one.
func (b *bringer) pushPack(s *plan.Skill, dl *Download, o packOffer) {
	n := needer{Skill: s, from: &catalog{Snapshot: dl.snap, location: dl.Locked().Source, sum: dl.Table.Checksum()}, folder: cmp.Or(dl.Locked().Path, ".")}
	b.taken[s.Name] = n
	if s.Stopped() {
		return
	}
	if s.Locked != nil {
		b.note(s.Name, s.Locked)
	}
	b.packs = append(b.packs, dependent{n, o.entry, o.market})
}

// runPacks meets the dependencies of the queued packs, and of all that come along.
func (b *bringer) runPacks(ctx context.Context) {
	for len(b.packs) > 0 && ctx.Err() == nil {
		n := b.packs[0]
		b.packs = b.packs[1:]
		if err := b.meetDependencies(ctx, n); err != nil {
			b.alarm = cmp.Or(b.alarm, alarm(err))
			n.RefuseForNeed(err)
		}
	}
}

// dependencies returns what a pack declares upstream: staging may have generated its manifest anew.
// A pack that was not chosen from a marketplace gets the nearest one of its own source that lists it.
func (n *dependent) dependencies(ctx context.Context) ([]pack.Dependency, error) {
	for dir := n.folder; n.entry == nil; dir = path.Dir(dir) {
		m, _ := n.from.marketAt(ctx, dir) // one that cannot be read lists nothing
		i := slices.IndexFunc(m.Entries, func(e pack.Entry) bool {
			named := n.Declared.Entry == "" || n.Declared.Entry == e.Name
			return named && e.Err == nil && e.Source == "" && path.Join(dir, e.Path) == n.folder
		})
		if i >= 0 {
			n.entry, n.home = &m.Entries[i], m
		}
		if dir == "." {
			break
		}
	}
	data, err := n.from.File(ctx, path.Join(n.folder, pack.ClaudeManifest))
	if err != nil {
		return nil, fmt.Errorf("the packs that it needs cannot be looked for: %w", err)
	}
	return pack.Dependencies(tree.New(tree.NewFile(pack.ClaudeManifest, data)), n.entry), nil
}

// meetDependencies records what one pack needs, and brings what the scope lacks of that.
func (b *bringer) meetDependencies(ctx context.Context, n dependent) error {
	declared, err := n.dependencies(ctx)
	if err != nil {
		return err
	}
	var needed []string
	if b.plan.Intent() != plan.Add && n.Declared.Entry == "" {
		needed = slices.Clone(n.Needs()) // they may be those of a marketplace's entry, which its table does not lead back to
	}
	if b.plan.Intent() != plan.Add && n.entry == nil && len(declared) > 0 {
		// Without a marketplace, what was renamed or left out when the pack was added would now seem to be missing.
		before := b.lockedDependencies(ctx, b.plan, n.Skill)
		declared = slices.DeleteFunc(declared, func(dep pack.Dependency) bool {
			return dep.Marketplace == "" && slices.Contains(before, dep.Name) && !b.inScope(manifest.PackKey(dep.Name))
		})
	}
	for _, dep := range declared {
		if !isPackName(dep.Name) {
			b.notice(n, "it declares a dependency on %q, which cannot be a pack's name", dep.Name)
			continue
		}
		if dep.Marketplace == n.home.Name {
			dep.Marketplace = ""
		}
		key, err := b.meetDependency(ctx, n, dep)
		if err != nil {
			return fmt.Errorf("it needs the pack %s: %w", dep, err)
		}
		if key != "" && key != n.Name {
			needed = append(needed, key)
		}
	}
	n.SetNeeds(needed)
	return nil
}

// lockedDependencies returns the names of those that a pack declares at the version which the scope has locked.
// There are none where that is lost.
func (d *downloader) lockedDependencies(ctx context.Context, p *plan.Plan, s *plan.Skill) []string {
	locked, ok := p.Store.Locked.Lookup(s.Name)
	if !ok {
		return nil
	}
	snap, err := d.openFor(ctx, p.Store, lockedDownload(s.Name, locked))
	if err != nil {
		return nil
	}
	declared, _ := declaredIn(ctx, s, snap, locked)
	names := make([]string, len(declared))
	for i, dep := range declared {
		names[i] = dep.Name
	}
	return names
}

// declaredIn returns the dependencies of one version of a pack, whose source is open.
func declaredIn(ctx context.Context, s *plan.Skill, snap *fetch.Snapshot, version manifest.Locked) ([]pack.Dependency, error) {
	n := dependent{needer: needer{Skill: s, from: &catalog{Snapshot: snap}, folder: cmp.Or(version.Path, ".")}}
	return n.dependencies(ctx)
}

func isPackName(name string) bool {
	return pack.CheckName(name) == nil && manifest.CheckKey(manifest.PackKey(name)) == nil
}

// notice notes something of a pack that is added or changed, so that an update does not repeat it.
func (b *bringer) notice(n dependent, format string, args ...any) {
	if n.Replaced() || b.plan.Intent() == plan.Add {
		n.Notef(format, args...)
	}
}

// meetDependency brings one pack, unless the scope has it. It returns that pack's key in the scope, or "" if there
// is nothing to install of it.
func (b *bringer) meetDependency(ctx context.Context, n dependent, dep pack.Dependency) (string, error) {
	key, home := manifest.PackKey(dep.Name), n.home
	if dep.Marketplace != "" {
		key, home = cmp.Or(b.renamed(n, dep), key), market{}
	}
	if dep.Marketplace != "" && !b.inScope(key) && !n.Declared.NoDeps {
		var err error
		if home, err = b.openMarketplace(ctx, n, dep); err != nil {
			return "", err
		}
	}
	i := slices.IndexFunc(home.Entries, func(e pack.Entry) bool { return tree.Fold(e.Name) == tree.Fold(dep.Name) })
	var offer packOffer
	var installed string
	if i >= 0 {
		offer = home.offer(home.Entries[i])
		installed = b.keyOf(offer)
		key = cmp.Or(installed, manifest.PackKey(offer.Name))
	}
	switch {
	case n.Declared.NoDeps:
		if !b.inScope(key) {
			b.notice(n, "--no-deps leaves out the pack %s, which it needs", dep)
		}
	case installed != "" && b.movesWith(n, key), i >= 0 && !b.inScope(key):
		return b.takeDependency(ctx, n, dep, offer, key)
	case b.inScope(key):
		b.share(n.needer, key)
		b.noteStandIn(n, dep, key, i >= 0 && installed == "")
	case dep.Marketplace != "" && home.from == nil:
		b.notice(n, "it needs the pack %s, of a marketplace that Claude Code does not know; `metier add SOURCE --pack` adds it from its repository", dep)
	default:
		b.notice(n, "it needs the pack %s, which no marketplace at hand lists; `metier search NAME` looks for it", dep)
	}
	return key, nil
}

// renamed returns the key of the pack that a dependent needs already, and that its marketplace lists under a
// dependency's name, or "".
func (b *bringer) renamed(n dependent, dep pack.Dependency) string {
	for _, key := range n.Needs() {
		if b.entries.Get(key).Entry == dep.Name {
			return key
		}
	}
	return ""
}

// keyOf returns the key under which the scope has an offered pack, which --as may have changed, or "".
func (b *bringer) keyOf(o packOffer) string {
	for _, key := range append([]string{manifest.PackKey(o.Name)}, slices.Sorted(maps.Keys(b.entries))...) {
		locked, ok := b.entries.Lookup(key)
		have := locked.Table()
		sameEntry := have.Entry == "" || o.table.Entry == "" || have.Entry == o.table.Entry // several entries may share one folder
		if ok && manifest.IsPack(key) && sameEntry && sameRepository(have, o.table) && sameFolder(have, o.table) {
			return key
		}
	}
	return ""
}

// movesWith reports whether an installed pack goes to the version that a dependent's marketplace now gives.
// At the tag of a dependent's release, an update would find the marketplace as it was then.
func (b *bringer) movesWith(n dependent, key string) bool {
	return b.follows(n.needer, key) && (b.plan.Intent() == plan.Add || !pack.IsReleaseTag(n.Declared.Ref))
}

// noteStandIn says where the pack that the scope has for a dependency is not quite the one that was asked for.
func (b *bringer) noteStandIn(n dependent, dep pack.Dependency, key string, elsewhere bool) {
	locked, isLocked := b.plan.Store.Locked.Lookup(key)
	if taken, ok := b.taken[key]; ok && taken.Locked != nil {
		locked, isLocked = *taken.Locked, true
	}
	if elsewhere && isLocked {
		b.notice(n, "it needs the pack %s; the one from %s has that name here, and stands in", dep, place(locked.Table()))
	}
	if !dep.Admits(locked.Version) && dep.Release([]string{locked.Ref}) == "" {
		n.Notef("it needs the pack %s at %s, but that stays at %s", dep, dep.Version, locked.Version)
	}
}

// openMarketplace opens the other marketplace that a dependency names, until the downloader is closed. It is contacted
// only after the policy has allowed it, and the user has seen it and agreed. One that Claude Code does not know is empty.
func (b *bringer) openMarketplace(ctx context.Context, n dependent, dep pack.Dependency) (market, error) {
	req, err := b.knownMarketplace(dep.Marketplace)
	if errors.Is(err, errUnknownMarketplace) {
		return market{}, nil
	} else if err != nil {
		return market{}, err
	}
	src, _ := source.Parse(req.Source) // knownMarketplace has read it
	if err := policy.Load(b.Scope.Env).CheckSource(src); err != nil {
		return market{}, err
	}
	if err := b.ask(Gain{n.Name, []string{fmt.Sprintf("a needed pack from another marketplace, %s at %s", dep, src)}}); err != nil {
		return market{}, err
	}
	c, err := b.reach(ctx, req)
	if err != nil {
		return market{}, err
	}
	b.open = append(b.open, c.Snapshot)
	return c.marketAt(ctx, cmp.Or(c.Source.Path, "."))
}

// takeDependency installs a needed pack as add would, with the settings that decide where its dependent is found.
// It returns what meetDependency does.
func (b *bringer) takeDependency(ctx context.Context, n dependent, dep pack.Dependency, o packOffer, key string) (string, error) {
	st := b.plan.Store
	name, _ := manifest.PackName(key)
	dl := b.offerDownload(ctx, name, o, st.Declared.Skills[key])
	if dl.Err != nil {
		return "", dl.Err
	}
	ref, err := b.refWithin(ctx, dep, o, st.Locked.Get(key).Ref)
	if err != nil {
		return "", err
	}
	dl.Table.Ref = cmp.Or(ref, dl.Table.Ref)
	have, isLocked := st.Locked.Lookup(key)
	if isLocked && have.Satisfies(dl.Table) && b.plan.Intent() != plan.Add { // update has its followers
		b.noteStandIn(n, dep, key, false)
		return key, nil
	}
	if o.remote || ref != "" {
		err = b.get(ctx, st, []*Download{dl})
	} else {
		dl.Err = dl.fillPack(ctx, b.Scope, o.market.from.Snapshot)
	}
	switch {
	case err != nil:
		return "", err
	case errors.Is(dl.Err, pack.ErrEmpty):
		b.notice(n, "it needs %s, which is left out: %v", dep, dl.Err)
		return "", nil
	case dl.Err == nil && ref == "" && !dep.Admits(dl.Locked().Version):
		return "", problem.Conflict.With(fmt.Errorf("its marketplace gives %s, and no release of it is within %s", dl.Locked().Version, dep.Version),
			"first add a version of it that will do")
	}
	b.landDependency(ctx, n, b.plan.Open(key), dl, o)
	return key, nil
}

// refWithin returns the ref that gives a dependency a version within its range, or "" for the one that its entry has.
// Offline, the only tag that is known is the locked one.
func (b *bringer) refWithin(ctx context.Context, dep pack.Dependency, o packOffer, locked string) (string, error) {
	src, err := o.table.Origin()
	if _, isRange := source.ParseRange(dep.Version); err != nil || !isRange {
		return "", err
	}
	if o.remote {
		src.Kind = o.entry.Kind
	} else {
		src = o.market.from.Source // with any credentials that were typed
	}
	switch {
	case o.remote && src.Kind == source.NPM && src.Ref == "":
		return dep.Version, nil
	case src.Kind != source.Git, o.remote && source.IsObjectID(src.Ref): // the marketplace vouches for that commit alone
		return "", nil
	case b.Offline:
		return dep.Release([]string{locked}), nil
	}
	tags, err := b.client(b.plan.Store.Settings.Limits).Git().Tags(ctx, src)
	return dep.Release(tags), err
}

func (b *bringer) landDependency(ctx context.Context, n dependent, s *plan.Skill, dl *Download, o packOffer) {
	a := &addition{downloader: b.downloader, catalog: o.market.from, plan: b.plan}
	if b.approve != nil || b.plan.Intent() == plan.Update {
		a.req.Approve = func(gains []Gain) error { return b.ask(gains[0]) }
	}
	isNew := s.New()
	b.brought[s.Name] = true
	s.Refuse(a.takePack(ctx, s, dl))
	b.pushPack(s, dl, o)
	if s.Stopped() {
		return
	}
	if !isNew {
		Give(b.plan, s, agentsOf(b.plan, n.Skill))
		return
	}
	s.ComeAlong()
	s.Notef("it came along, since %s needs it", n.Name)
	s.Declared.Agents, s.Declared.Mirror = n.Declared.Agents, n.Declared.Mirror
	s.Declared.Load, s.Declared.Enabled = cmp.Or(s.Declared.Load, n.Declared.Load), cmp.Or(s.Declared.Enabled, n.Declared.Enabled)
	b.notePackLacks(b.plan, s)
	if b.plan.Intent() == plan.Update && s.Locked != nil {
		s.Refuse(b.approvePowers(s))
	}
}

// recordDependencies adds to a reviewed pack's needs those that only its new version declares. It brings none, since
// nobody has reviewed them.
func (d *downloader) recordDependencies(ctx context.Context, p *plan.Plan, s *plan.Skill, dl *Download) error {
	declared, err := declaredIn(ctx, s, dl.snap, dl.Locked())
	if len(declared) == 0 {
		return err
	}
	needed, before := slices.Clone(s.Needs()), d.lockedDependencies(ctx, p, s)
	for _, dep := range declared {
		key := manifest.PackKey(dep.Name)
		if !isPackName(dep.Name) || key == s.Name || slices.Contains(before, dep.Name) || slices.Contains(needed, key) {
			continue
		}
		needed = append(needed, key)
		if !p.Store.Has(key) && !s.Declared.NoDeps {
			s.Notef("it now needs the pack %s; %s brings that", dep, d.Scope.Command("update "+s.Name))
		}
	}
	s.SetNeeds(needed)
	return nil
}
