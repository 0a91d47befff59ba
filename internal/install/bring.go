package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/metier/metier/internal/agent/variant"
	"github.com/metier/metier/internal/install/needs"
	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/parallel/progress"
	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/plan/mirror"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source/carry"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/text/slug"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/skill"
)

// needer is a skill of the plan whose needs are to be met.
type needer struct {
	*plan.Skill
	from     *catalog
	folder   string    // in its source
	upstream tree.Tree // without the user's edits, so that every clone locks the same needs
	wants    *wants    // nil unless its files have been read already
}

// wants is what a skill's files ask for. It is kept in place of the parsed skill, since thousands are too much to hold.
type wants struct {
	refs  []needs.Ref
	tools needs.Tools
}

func wantsOf(parsed *skill.Skill, upstream tree.Tree) *wants {
	return &wants{needs.Refs(parsed, variant.Spread(carry.Own(upstream))), needs.ToolsOf(parsed)}
}

// bringer brings into a plan the skills that others need. The plan then sees to it that they land together.
type bringer struct {
	*downloader
	plan    *plan.Plan
	approve func([]Gain) error // may be nil

	queue    []needer
	packs    []dependent // the queue of packs
	machine  needs.Machine
	catalogs map[catalogKey]*catalog
	siblings map[*fetch.Snapshot]*needs.Siblings
	listed   map[*fetch.Snapshot][]fetch.Found // all of a source's skills, once a need has asked for them
	taken    map[string]needer                 // by name, the skills that this plan has from an open source
	brought  map[string]bool                   // those of them that were taken as needs
	entries  manifest.Lock                     // the lock as far as it is planned
	atPath   map[string][]string               // the names in entries, by each path that they have had
	mentions map[string][]string               // by a skill's name, those that its text merely names
}

func (d *downloader) bringer(p *plan.Plan, approve func([]Gain) error) *bringer {
	b := &bringer{
		downloader: d, plan: p, approve: approve, machine: needs.NewMachine(d.Scope.Env.Getenv),
		siblings: map[*fetch.Snapshot]*needs.Siblings{}, listed: map[*fetch.Snapshot][]fetch.Found{},
		taken: map[string]needer{}, brought: map[string]bool{}, entries: manifest.Lock{}, mentions: map[string][]string{},
		atPath: map[string][]string{}, catalogs: map[catalogKey]*catalog{},
	}
	for name, locked := range p.Store.Locked {
		b.note(name, locked)
	}
	p.ReleaseNeeds()
	return b
}

// note records where a skill or a pack is locked from.
func (b *bringer) note(name string, locked *manifest.Locked) {
	if was, known := b.entries[name]; !known || was.Path != locked.Path {
		b.atPath[locked.Path] = append(b.atPath[locked.Path], name)
	}
	b.entries[name] = locked
}

// push queues a skill that the plan has taken from an open source.
func (b *bringer) push(n needer) {
	b.taken[n.Name] = n
	if n.Locked != nil {
		b.note(n.Name, n.Locked)
	}
	b.queue = append(b.queue, n)
}

// pushDownload queues the skill or pack that update or install has just locked to a download, if it has.
func (b *bringer) pushDownload(ctx context.Context, s *plan.Skill, dl *Download) {
	if s.Stopped() || dl.Err != nil || s.Locked == nil || s.Locked.Digest != dl.Locked().Digest {
		return
	}
	if manifest.IsPack(s.Name) {
		b.pushPack(s, dl, packOffer{})
		return
	}
	if _, known := b.listed[dl.snap]; !known && dl.siblings != nil {
		b.listed[dl.snap], b.siblings[dl.snap] = dl.siblings, needs.NewSiblings(dl.snap.Source, dl.siblings)
	}
	files := dl.Files
	if files == nil {
		files = atHand(ctx, b.plan, s)
		if files != nil && s.Locked.Patched != "" {
			files = revert(ctx, b.plan, s, files)
		}
	}
	if files != nil {
		b.push(needer{s, b.catalogOf(catalogKey{dl.snap, s.Locked.Source, s.Declared.Checksum()}), cmp.Or(s.Locked.Path, "."), files, nil})
	}
}

// catalogKey is what the skills that were downloaded from one source have in common.
type catalogKey struct {
	snap          *fetch.Snapshot
	location, sum string
}

func (b *bringer) catalogOf(o catalogKey) *catalog {
	if b.catalogs[o] == nil {
		b.catalogs[o] = &catalog{Snapshot: o.snap, location: o.location, sum: o.sum}
	}
	return b.catalogs[o]
}

// run meets the needs of the queued skills and packs, and of all that come along.
func (b *bringer) run(ctx context.Context) error {
	b.runPacks(ctx)
	for len(b.queue) > 0 {
		wave := b.queue
		b.queue = nil
		b.meetAll(ctx, wave)
	}
	return ctx.Err()
}

// meetAll meets the needs of skills in their order. It reads a few of them ahead, on all cores.
func (b *bringer) meetAll(ctx context.Context, all []needer) {
	const ahead = 1024
	step := progress.Start(ctx, "Reading what the skills need", len(all))
	defer step.End()
	for some := range slices.Chunk(all, ahead) {
		wanted := make([]*wants, len(some))
		parallel.Each(len(some), func(i int) {
			wanted[i] = b.readWants(some[i])
			step.Advance()
		})
		for i, n := range some {
			if wanted[i] == nil || n.Stopped() {
				continue
			}
			if n.Replaced() || b.plan.Intent() == plan.Add {
				noteLacking(n.Skill, b.machine.Lacks(wanted[i].tools, b.plan.Store.Path(n.Name)))
			}
			if err := b.meet(ctx, n, wanted[i].refs); err != nil {
				b.alarm = cmp.Or(b.alarm, alarm(err))
				n.RefuseForNeed(err)
			}
		}
	}
}

// readWants returns nil for a skill that cannot be read, which the plan refuses.
func (b *bringer) readWants(n needer) *wants {
	if n.wants != nil {
		return n.wants
	}
	parsed, err := b.plan.Store.Parse(n.Name, n.upstream)
	if err != nil {
		return nil
	}
	return wantsOf(parsed, n.upstream)
}

func noteLacking(s *plan.Skill, lacking []string) {
	if len(lacking) > 0 {
		s.Notef("it needs what this machine lacks: %s", names(lacking))
	}
}

// meet records what one skill needs, and brings what the scope lacks of that.
func (b *bringer) meet(ctx context.Context, n needer, refs []needs.Ref) error {
	siblings, err := b.siblingsOf(ctx, n, refs)
	if err != nil {
		return fmt.Errorf("the skills that it needs cannot be looked for: %w", err)
	}
	resolved := siblings.Resolve(n.folder, refs)
	var needed []string
	for _, f := range resolved.Needed {
		needed = append(needed, b.meetSibling(ctx, n, n.from, f))
	}
	for _, ref := range resolved.Elsewhere {
		name, err := b.meetElsewhere(ctx, n, ref)
		if err != nil {
			return err
		}
		needed = append(needed, name)
	}
	needed = slices.DeleteFunc(needed, func(name string) bool { return name == "" || name == n.Name })
	n.SetNeeds(needed)
	absent := slices.DeleteFunc(slices.Clone(n.Needs()), b.inScope)
	if len(absent) > 0 && n.Declared.NoDeps && b.plan.Intent() == plan.Add {
		n.Notef("--no-deps leaves out %s, which it needs", names(absent))
	}
	for _, f := range resolved.Mentioned {
		if b.plan.Intent() == plan.Add && f.Offered() && !b.inScope(f.Name) && !n.from.installed(f) {
			b.mentions[n.Name] = append(b.mentions[n.Name], f.Name)
		}
	}
	return nil
}

// siblingsOf returns the skills of a needer's source. Beyond the folder that the user named, they are looked for
// only once a reference may be a need.
func (b *bringer) siblingsOf(ctx context.Context, n needer, refs []needs.Ref) (*needs.Siblings, error) {
	c := n.from
	_, whole := b.listed[c.Snapshot]
	if !whole && slices.ContainsFunc(refs, func(ref needs.Ref) bool { return ref.Force > needs.Mentioned }) {
		found := c.found
		if found == nil || cmp.Or(c.Source.Path, ".") != "." {
			var err error
			if found, err = c.AllSkills(ctx); err != nil {
				return nil, err
			}
		}
		b.listed[c.Snapshot], b.siblings[c.Snapshot] = found, needs.NewSiblings(c.Source, found)
	}
	if b.siblings[c.Snapshot] == nil {
		b.siblings[c.Snapshot] = needs.NewSiblings(c.Source, c.found)
	}
	return b.siblings[c.Snapshot], nil
}

// inScope reports whether the scope has a skill of this name, or the plan is to give it one.
func (b *bringer) inScope(name string) bool {
	_, taken := b.taken[name]
	return taken || b.plan.Store.Has(name)
}

// nameOf returns the name under which the scope has one of a source's skills, which --as may have changed, or "".
func (b *bringer) nameOf(c *catalog, f fetch.Found) string {
	if n, ok := b.taken[f.Name]; ok && n.from.Snapshot == c.Snapshot && n.folder == f.Path {
		return f.Name
	}
	table := c.table(f)
	if have := b.entries.Get(f.Name).Table(); have.Source != "" && sameRepository(have, table) {
		isThere := func(old fetch.Found) bool { return old.Path == cmp.Or(have.Path, ".") }
		if sameFolder(have, table) || !slices.ContainsFunc(b.listed[c.Snapshot], isThere) {
			return f.Name
		}
	}
	for _, name := range slices.Sorted(slices.Values(slices.Concat(b.atPath[table.Path], b.atPath[""]))) {
		have := b.entries.Get(name).Table()
		if !manifest.IsPack(name) && (have.Path == table.Path || have.Path == "") && sameRepository(have, table) && sameFolder(have, table) {
			return name
		}
	}
	return ""
}

// meetSibling brings a skill of an open source for a needer, unless the scope has it. It returns its name in the scope.
func (b *bringer) meetSibling(ctx context.Context, n needer, c *catalog, f fetch.Found) string {
	name := b.nameOf(c, f)
	switch {
	case n.Declared.NoDeps:
	case name != "" && b.mayMove(name, c):
		b.take(ctx, n, c, f, b.plan.Open(name))
	case name != "":
		b.share(n, name)
		if name != f.Name && n.New() {
			n.Notef("it needs %s, which is called %s here; paths lead there, but an order to run it keeps the old name", f.Name, name)
		}
		if ref := b.entries.Get(name).Ref; ref != c.Source.Ref && n.Replaced() {
			n.Notef("it needs %s, which stays at %s", name, cmp.Or(ref, "the default version"))
		}
	case !b.inScope(f.Name):
		b.take(ctx, n, c, f, b.plan.Open(f.Name))
	case b.holdsCopy(ctx, c, f):
	case b.plan.Intent() == plan.Add || !slices.Contains(b.plan.Store.Locked.Get(n.Name).Needs, f.Name):
		n.Notef("it needs %s, but another skill has that name here; that one stays, and agents will find it in place of %s",
			f.Name, place(c.table(f)))
	}
	return cmp.Or(name, f.Name)
}

// mayMove reports whether an installed skill should be taken again, from an open source: one that only came along
// follows those that need it. What the user chose or pinned stays, and so does what they hold at another ref.
func (b *bringer) mayMove(name string, c *catalog) bool {
	st := b.plan.Store
	declared := st.Declared.Skills[name]
	taken, isTaken := b.taken[name]
	switch {
	case !declared.Needed, declared.Pinned, declared.Link, b.brought[name], isTaken && (!taken.Declared.Needed || taken.Replaced()):
		return false
	case declared.Ref == c.Source.Ref:
		return !isTaken && b.plan.Intent() == plan.Add // update has its followers
	}
	for holder, locked := range b.entries {
		table, chosen := locked.Table(), !st.Declared.Skills[holder].Needed
		if chosen && table.Ref == declared.Ref && sameRepository(table, declared) && slices.Contains(st.Locked.WithNeeds(holder), name) {
			return false
		}
	}
	return true
}

// holdsCopy reports whether the user's own skill of that name has just the files of a source's.
func (b *bringer) holdsCopy(ctx context.Context, c *catalog, f fetch.Found) bool {
	st := b.plan.Store
	if !st.Own(f.Name) {
		return false
	}
	have, err := st.Files(f.Name, st.Path(f.Name))
	if err != nil {
		return false
	}
	loaded, err := c.load(ctx, []fetch.Found{f})
	return err == nil && carry.Own(have).Is(loaded[0].Tree.Digest())
}

// share gives an installed skill, and all that it needs, to the agents of a skill that is added and needs it.
func (b *bringer) share(n needer, name string) {
	if b.plan.Intent() != plan.Add {
		return
	}
	for _, name := range b.plan.Store.Locked.WithNeeds(name) {
		_, locked := b.plan.Store.Locked[name]
		has := properNames(b.plan, mirror.OrDefault(b.plan.Store.Declared.Skills[name].Within(b.plan.Agents, "").Agents))
		lacks := func(agent string) bool { return !slices.Contains(has, agent) }
		if locked && slices.ContainsFunc(agentsOf(b.plan, n.Skill), lacks) {
			Give(b.plan, b.plan.Open(name), agentsOf(b.plan, n.Skill))
		}
	}
	if along, ok := b.taken[name]; ok && along.New() {
		Give(b.plan, along.Skill, agentsOf(b.plan, n.Skill))
	}
}

// take installs a needed skill as add would, with the settings that decide where its needer is found.
func (b *bringer) take(ctx context.Context, n needer, c *catalog, f fetch.Found, s *plan.Skill) {
	req := Add{As: s.Name, Link: n.Declared.Link && c == n.from}
	if b.approve != nil || b.plan.Intent() == plan.Update {
		req.Approve = func(gains []Gain) error { return b.ask(gains[0]) }
	}
	b.brought[s.Name] = true
	a := &addition{downloader: b.downloader, catalog: c, req: req, plan: b.plan}
	isNew := s.New()
	loaded, err := b.loadNeeded(ctx, n, c, f, req)
	if err != nil {
		b.alarm = cmp.Or(b.alarm, alarm(err))
		loaded = []fetch.Loaded{{Err: err}}
	}
	s.Refuse(a.take(ctx, s, f, loaded[0], a.entry(f, loaded[0].Tree)))
	b.push(needer{s, c, f.Path, loaded[0].Tree, nil})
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
	if n.Declared.Load == manifest.OnDemand || n.Declared.Load == manifest.Off {
		s.Declared.Load = n.Declared.Load
	}
	if n.Declared.Disabled() {
		s.Declared = s.Declared.Turned(manifest.Off)
	}
	a.remark(s, loaded[0])
	if b.plan.Intent() == plan.Update && s.Locked != nil {
		s.Refuse(b.approvePowers(s))
	}
}

// approvePowers holds a skill that an update brings along to the rule for updates: no new power lands unasked.
func (b *bringer) approvePowers(s *plan.Skill) error {
	gained := b.unconsented(powers(b.plan.Store, s.Name, *s.Locked, s.Files))
	if len(gained) == 0 {
		return nil
	}
	if err := b.ask(Gain{s.Name, gained}); err != nil {
		return fmt.Errorf("it brings %s, and was not approved: %w", names(gained), err)
	}
	return nil
}

// meetElsewhere meets a need that the needer's source lacks. It returns the needed skill's name in the scope, or ""
// if the reference is to no skill.
func (b *bringer) meetElsewhere(ctx context.Context, n needer, ref needs.Ref) (string, error) {
	if ref.Address != "" {
		return b.meetAddress(ctx, n, ref.Address)
	}
	name := strings.ToLower(ref.Name)
	switch {
	case slices.Contains(b.plan.Store.Locked.Get(n.Name).Needs, name) && b.inScope(name): // the source has dropped it, but it is still used
	case ref.Force < needs.Declared || slug.Check(name) != nil:
		return "", nil
	case !b.inScope(name) && !n.Declared.NoDeps && (n.Replaced() || b.plan.Intent() == plan.Add):
		n.Notef("it needs the skill %s, which its source does not have; `metier search %s` looks for it", name, name)
	}
	return name, nil
}

// noteMentions names, in one note, the skills that were only mentioned and that the scope lacks.
func (b *bringer) noteMentions() {
	var referring, referred []string
	for _, name := range slices.Sorted(maps.Keys(b.mentions)) {
		if absent := slices.DeleteFunc(b.mentions[name], b.inScope); len(absent) > 0 {
			referring, referred = append(referring, name), append(referred, absent...)
		}
	}
	if len(referred) > 0 {
		b.plan.Notef("%s: the text mentions skills of the same source that are not installed; add them with -s %s",
			problem.Some(referring, 10), strings.Join(manifest.Union(nil, referred), ","))
	}
}

// notePackLacks names the programs and variables that a pack's skills declare, and that this machine lacks.
func (d *downloader) notePackLacks(p *plan.Plan, s *plan.Skill) {
	machine := needs.NewMachine(d.Scope.Env.Getenv)
	var lacking []string
	for _, m := range store.ContentsOf(s.Name, s.Files).Members {
		if parsed, err := p.Store.Parse(m.Name, m.Files(s.Files)); err == nil {
			lacking = manifest.Union(lacking, machine.Lacks(needs.ToolsOf(parsed), p.Store.Path(s.Name)))
		}
	}
	noteLacking(s, lacking)
}
