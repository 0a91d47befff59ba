package install

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/metier/metier/internal/agent/variant"
	"github.com/metier/metier/internal/parallel/progress"
	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/policy/vault"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/source/carry"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/tree"
)

// Download is one skill or pack to get, and afterwards the result.
type Download struct {
	Name   string
	Table  manifest.Skill // the skill is at its path, or is looked for by name below that
	Commit string         // "" for the latest of the table's ref

	Files tree.Tree
	Err   error
	entry *manifest.Locked // see Locked; it may be a lock's own, so replace it and never change it in place

	Shipped tree.Tree // the files as the source names them, and as other tools install them

	kind      source.Kind // "" for the one that its address has
	undecided bool        // its address may turn out to be a release's or an index's
	url, sum  string      // of the locked artifact, if just that is wanted
	signature string      // the locked one of that artifact
	exact     bool        // the table's path is the skill's folder; else the skill is looked for at or below it

	asLocked bool // it can only be what the lock holds, which names its licence already

	follows bool         // it carries whatever it refers to
	carried carry.Record // else just this

	variants []variant.Origin // of the skill at an exact path

	provisional bool // git stood in for a release, which is asked for again

	versions []source.Version // of its source, where they were asked for
	newest   beyond           // what its ref keeps it from
	movedRef string           // the ref that it was asked at, if that is not its table's

	move *move // nil unless profiles decide its version

	snap     *fetch.Snapshot // its source, once that is open
	siblings []fetch.Found   // all of that source's skills, if they were listed to find it

	spare tree.Tree // the locked files, where they are at hand and the download is only to check their signature

	decision  string        // on the first download of a source: which kind it was taken for
	offered   []fetch.Found // on the first download of a source that has moved: all its skills
	newcomers []fetch.Found // on the first download of a source: the skills that it has gained

	warnings []string // of what was left out of its files, or is odd in them

	digest   tree.Digest // as it is locked
	waiting  []string    // the skills of a pack that its include list keeps out
	unlisted []string    // the folders of its skills that Claude Code would not load
	summary  []string    // how a pack differs from its source
}

// Locked returns the lock entry for the download's files, or the zero value while there is none.
func (dl *Download) Locked() manifest.Locked {
	if dl.entry == nil {
		return manifest.Locked{}
	}
	return *dl.entry
}

func lockedDownload(name string, l manifest.Locked) *Download {
	dl := &Download{Name: name, Table: l.Table(), Commit: l.Commit, kind: l.Kind, url: l.URL, sum: l.SHA256, signature: l.Signature, exact: true}
	dl.asLocked = immutable(l.Kind)
	dl.carried, dl.variants, dl.digest = l.Carries(), lockedVariants(l), l.Digest
	return dl
}

func namesOf(downloads []*Download) []string {
	names := make([]string, len(downloads))
	for i, dl := range downloads {
		names[i] = dl.Name
	}
	return names
}

// overwritten returns the download's checksum mismatch, with the way on for a plain URL, which keeps no earlier version.
func (dl *Download) overwritten() error {
	if dl.kind != source.URL || dl.sum == "" {
		return dl.Err
	}
	return problem.With(dl.Err, "the file at that address has been replaced; if you trust the new one, add it again with its --sha256")
}

// noteWarnings says of a version that is new here what add would.
func (dl *Download) noteWarnings(s *plan.Skill) {
	for _, warning := range dl.warnings {
		s.Notef("%s", warning)
	}
}

// mostAtOnce is how many sources are asked at a time.
const mostAtOnce = 8

// downloader keeps sources open while their files are in use.
type downloader struct {
	Installer
	discover bool            // also look for skills that sources have gained
	beyond   bool            // also look for the versions that refs rule out
	toNewest bool            // and ask for those
	settled  bool            // the scope is, as Installer.isSettled says
	unmet    map[string]bool // see Installer.unmetKey
	alarm    error           // a mismatch met while one skill was planned, which fails the whole plan

	profiles  []*profile // those that were asked
	fromCache bool       // offline, the cache may answer for them

	answers map[string]error // what the user said to each need that was shown
	stated  sync.Map         // by the sum of a SKILL.md that was parsed: the licence that it declares

	mu    sync.Mutex
	open  []*fetch.Snapshot
	vault *vault.Vault
}

// client is the Installer's, with one vault for all sources: unlocking it is slow by design.
func (d *downloader) client(limits tree.Limits) fetch.Client {
	c := d.Installer.client(limits)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.vault = cmp.Or(d.vault, c.Vault)
	c.Vault = d.vault
	return c
}

func (d *downloader) close() {
	for _, snap := range d.open {
		_ = snap.Close() // it was only read
	}
}

// trim frees the listings of the open sources, of which a plan needs little once it has its downloads.
func (d *downloader) trim() {
	for _, snap := range d.open {
		snap.Trim()
	}
}

// get fills in the downloads. It opens each source once, and several at a time.
func (d *downloader) get(ctx context.Context, st *store.Store, downloads []*Download) error {
	return eachSource(ctx, downloads, func(group []*Download) error {
		snap, err := d.openFor(ctx, st, group...)
		if err != nil {
			return err
		}
		err = fill(ctx, st, snap, group)
		for _, dl := range group {
			if dl.Err != nil && dl.url != "" && d.lockedElsewhere(d.client(st.Settings.Limits), st.Locked.Get(dl.Name)) {
				dl.Err = problem.With(dl.Err, d.nameHost(snap.Source))
			}
		}
		return err
	})
}

// eachSource calls do, in parallel, with the downloads of each source at one version. Its error becomes theirs,
// but a checksum mismatch fails them all.
func eachSource(ctx context.Context, downloads []*Download, do func([]*Download) error) error {
	type key struct {
		location, ref, commit, sum, folder string
		kind                               source.Kind
		undecided, provisional             bool
	}
	groups := map[key][]*Download{}
	for _, dl := range downloads {
		src, _ := dl.Table.Origin() // the manifest and the lock hold only sound ones
		sum, kind := cmp.Or(dl.sum, dl.Table.Checksum()), cmp.Or(dl.kind, src.Kind)
		k := key{src.Location, src.Ref, dl.Commit, sum, "", kind, dl.undecided, dl.provisional}
		if dl.kind == source.Index && dl.sum != "" { // two entries may be the same bytes
			k.folder = src.Path
		}
		groups[k] = append(groups[k], dl)
	}
	var g errgroup.Group
	g.SetLimit(mostAtOnce)
	for _, group := range groups {
		g.Go(func() error {
			err := do(group)
			for _, dl := range group {
				dl.Err = cmp.Or(err, dl.Err)
				if alarm(dl.Err) != nil {
					return alarm(dl.overwritten())
				}
			}
			return ctx.Err()
		})
	}
	return g.Wait()
}

func (d *downloader) openFor(ctx context.Context, st *store.Store, group ...*Download) (*fetch.Snapshot, error) {
	dl := group[0]
	src, err := dl.Table.Origin()
	if err == nil && src.Kind == source.Local {
		src.Location, err = store.Local(st.Scope, dl.Table)
	}
	if err != nil {
		return nil, err
	}
	client := d.client(st.Settings.Limits)
	open := func() (*fetch.Snapshot, error) { return openGroup(ctx, client, src, group) }
	var snap *fetch.Snapshot
	if dl.Commit != "" || dl.sum != "" { // no other repository has these very files
		snap, err = open()
		err = d.orOtherHost(src, err)
	} else {
		snap, err = d.openBeside(ctx, client, st.Locked, src, open)
	}
	if err == nil {
		dl.decision = snap.Decision
		for _, dl := range group {
			dl.snap = snap
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.open = append(d.open, snap)
	}
	return snap, err
}

// fill loads the downloads of one snapshot together.
func fill(ctx context.Context, st *store.Store, snap *fetch.Snapshot, downloads []*Download) error {
	downloads = slices.DeleteFunc(slices.Clone(downloads), func(dl *Download) bool {
		if manifest.IsPack(dl.Name) {
			// For another selection, the earlier rules would bring back a skill that was taken off its extra list.
			if locked := st.Locked.Get(dl.Name); dl.Table.SelectsAs(locked.Table()) {
				if dl.digest == "" {
					dl.digest, dl.carried = locked.Digest, locked.Carries()
				}
			}
			dl.Err = dl.fillPack(ctx, st.Scope, snap)
		}
		return manifest.IsPack(dl.Name)
	})
	var found []fetch.Found
	if slices.ContainsFunc(downloads, func(dl *Download) bool { return !dl.exact }) {
		var err error
		if found, err = snap.Skills(ctx); err != nil {
			return err
		}
	}
	skills := newShelf(found)
	var paths []string
	var variants [][]variant.Origin
	downloads = slices.DeleteFunc(slices.Clone(downloads), func(dl *Download) bool {
		if cmp.Or(snap.Source.Path, ".") == "." {
			dl.siblings = found
		}
		var path string
		path, dl.Err = dl.locate(skills)
		if dl.Err == nil {
			if f, ok := skills.at(path); ok && !dl.exact {
				dl.variants = f.Variants
			}
			paths, variants = append(paths, path), append(variants, dl.variants)
		}
		return dl.Err != nil
	})
	loaded, err := snap.Load(ctx, paths)
	if err == nil {
		err = snap.AddVariants(ctx, loaded, variants)
	}
	if err == nil {
		err = carryDownloads(ctx, st, snap, downloads, paths, loaded)
	}
	if err == nil && slices.ContainsFunc(downloads, func(dl *Download) bool { return !dl.asLocked }) {
		err = findNotices(ctx, snap, paths, loaded)
	}
	if err != nil {
		return err
	}
	progress.Each(ctx, "Reading the skills", len(downloads), func(i int) { downloads[i].take(st, snap, paths[i], loaded[i]) })
	for _, dl := range downloads {
		if dl.Err == nil {
			*dl.entry, dl.Err = dl.withArtifact(st.Scope, *dl.entry, snap) // nothing shares it yet
		}
	}
	return nil
}

// take gives a download the files that were loaded from a folder of its source, and their lock entry.
func (dl *Download) take(st *store.Store, snap *fetch.Snapshot, folder string, loaded fetch.Loaded) {
	dl.Shipped = loaded.Tree
	makePortable(st.Scope, &loaded, dl.digest)
	dl.Files, dl.warnings, dl.Err = loaded.Tree, loaded.Warnings, loaded.Err
	if dl.Commit != "" || dl.sum != "" { // the locked digest covers every variant
		dl.Err = cmp.Or(dl.Err, loaded.VariantErr)
	}
	if dl.Err != nil {
		return
	}
	table := manifest.Skill{Source: snap.Source.Location, Ref: snap.Source.Ref}
	if src, _ := dl.Table.Origin(); src.Kind == source.Local {
		table.Source = src.Location
	}
	if folder != "." {
		table.Path = folder
	}
	parsed, err := st.Parse(dl.Name, dl.Files)
	if dl.Err = err; err == nil {
		dl.entry = new(withOrigins(lockEntry(table, snap.Source.Kind, snap.Commit, parsed, dl.Files), loaded))
	}
}

// locate returns the folder of the skill that a table asks for.
func (dl *Download) locate(skills *shelf) (string, error) {
	src, err := dl.Table.Origin()
	dir := cmp.Or(src.Path, ".")
	if err != nil || dl.exact {
		return dir, err
	}
	if f, ok := skills.at(dir); ok && src.Skill == "" && (dir != "." || f.Offered()) {
		return dir, nil
	}
	name := cmp.Or(src.Skill, dl.Name)
	if f, err := find(skills.called(name, dir), name); err == nil && !isPath(name) {
		return f.Path, f.Err
	}
	below := skills.below(dir)
	switch {
	case len(below) == 0 && dir != ".":
		return dir, nil
	case len(below) == 0:
		return "", errors.New(src.Location + " has no skills")
	}
	f, err := find(below, name)
	return f.Path, cmp.Or(err, f.Err)
}
