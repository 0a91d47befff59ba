package install

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/metier/metier/internal/inventory"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/text/slug"
	"github.com/metier/metier/internal/tree"
)

// errGone is the error of a skill that its source no longer has under any path.
var errGone = errors.New("its source no longer has it")

// readUsedStore opens the scope for a command that asks sources before it takes the lock, if it takes it at all.
func (in Installer) readUsedStore(ctx context.Context) (*store.Store, error) {
	st, err := in.readStore(ctx)
	if err != nil {
		return nil, err
	}
	return st, checkInUse(st)
}

// readStore is readUsedStore for a scope that need not be in use.
func (in Installer) readStore(ctx context.Context) (*store.Store, error) {
	release, err := in.Scope.Area(in.Notify).Hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	return store.Open(in.Scope)
}

// sourced returns the named skills, or for none all that have a source to ask.
func sourced(st *store.Store, typed []string) ([]string, error) {
	live := func(name string) bool { return st.Declared.Skills[name].Source == "" || st.Declared.Skills[name].Link }
	if len(typed) == 0 {
		return slices.DeleteFunc(st.Names(), live), nil
	}
	var names []string
	choices := inventory.Stored(st)
	for _, word := range typed {
		if st.Holds(word) && !live(word) {
			names = append(names, word)
			continue
		}
		meant, err := inventory.Selection{Names: []string{word}}.In(st.Scope.Env, choices, unknownIn(st))
		if err != nil {
			return nil, err
		}
		asked := slices.DeleteFunc(slices.Clone(meant), live) // a glob passes over the user's own
		if len(asked) == 0 {
			return nil, problem.With(errors.New(meant[0]+" has no source to compare it with"), "it is your own, or a link to a live folder")
		}
		names = append(names, asked...)
	}
	return manifest.Union(nil, names), nil
}

// latest returns the named skills as their sources now hold them, but without files where a source has not moved.
// A profile moves as a whole, so for its key, or that of one of its skills, the result has all its skills.
func (d *downloader) latest(ctx context.Context, st *store.Store, names []string) ([]*Download, error) {
	profiles, names := profilesAmong(st, names)
	given, err := d.followProfiles(ctx, st, profiles)
	if err != nil {
		return nil, err
	}
	downloads := make([]*Download, len(names))
	for i, name := range names {
		downloads[i] = updateDownload(name, st.Declared.Skills[name], st.Locked.Get(name))
	}
	if !d.Offline && (d.beyond || d.toNewest) {
		if err := d.lookBeyond(ctx, st, downloads); err != nil {
			return nil, err
		}
	}
	for _, dl := range downloads {
		if d.toNewest {
			dl.moveRef(dl.newest.ref)
		}
	}
	sound := slices.DeleteFunc(slices.Clone(downloads), func(dl *Download) bool { return dl.Err != nil })
	return append(given, downloads...), eachSource(ctx, sound, func(group []*Download) error { return d.fillLatest(ctx, st, group) })
}

func (d *downloader) fillLatest(ctx context.Context, st *store.Store, downloads []*Download) error {
	src, err := downloads[0].Table.Origin()
	if err == nil && d.Offline && src.Kind != source.Local && src.Kind != source.Builtin {
		err = problem.With(errors.New(src.Location+" cannot be asked offline"), "run the command without --offline")
	}
	if err != nil {
		return err
	}
	snap, err := d.openFor(ctx, st, downloads...)
	if err != nil {
		return err
	}
	if downloads[0].provisional && snap.Source.Kind == source.Release {
		return d.returnToRelease(ctx, st, snap, downloads)
	}
	moved := func(dl *Download) bool { return snap.Commit == "" || snap.Commit != st.Locked.Get(dl.Name).Commit }
	var lacking map[string]bool
	if !d.settled {
		lacking = lackingFiles(st, slices.DeleteFunc(slices.Clone(downloads), moved))
	}
	behind := slices.DeleteFunc(slices.Clone(downloads), func(dl *Download) bool {
		locked := st.Locked.Get(dl.Name)
		current := !moved(dl) && locked.Satisfies(dl.Table) && !lacking[dl.Name]
		if !current {
			return false
		}
		dl.entry = st.Locked[dl.Name]
		if provisional := snap.Doubt != nil; provisional != locked.Provisional {
			locked.Provisional = provisional
			dl.entry = new(locked)
		}
		return true
	})
	if len(behind) == 0 {
		return nil
	}
	first := slices.IndexFunc(behind, func(dl *Download) bool { return !manifest.IsPack(dl.Name) })
	if first < 0 {
		return fill(ctx, st, snap, behind)
	}
	var folders []string
	for _, dl := range behind {
		folders = append(folders, st.Locked.Get(dl.Name).Path)
	}
	if err := snap.Reach(ctx, folders); err != nil {
		return err
	}
	found, err := snap.Skills(ctx)
	if err != nil {
		return err
	}
	since, skills := st.Locked.Get(behind[first].Name), newShelf(found)
	behind = slices.DeleteFunc(behind, func(dl *Download) bool {
		if !manifest.IsPack(dl.Name) {
			dl.Err = follow(st, dl, skills)
		}
		return dl.Err != nil
	})
	if err := fill(ctx, st, snap, behind); err != nil {
		return err
	}
	for _, dl := range behind {
		if locked := st.Locked.Get(dl.Name); dl.Err == nil && downgrade(locked, dl.Locked()) {
			dl.Err = otherMetier(st, dl.Name, locked, dl.Locked())
		}
	}
	downloads[0].offered = found
	if d.discover && since.Commit != "" {
		downloads[0].newcomers = d.addedSince(ctx, st, since, found, downloads)
	}
	return nil
}

// updateDownload is latestDownload for a command that may move a skill from git to the release that git stood in for.
func updateDownload(name string, table manifest.Skill, locked manifest.Locked) *Download {
	dl := latestDownload(name, table, locked)
	dl.provisional = locked.Provisional && locked.Satisfies(table) && table.Entry == ""
	return dl
}

// returnToRelease fills the provisional downloads that a repository's releases hold. The others are git's for good.
func (d *downloader) returnToRelease(ctx context.Context, st *store.Store, snap *fetch.Snapshot, downloads []*Download) error {
	found, err := snap.Skills(ctx)
	if err != nil {
		return err
	}
	var released, rest []*Download
	for _, dl := range downloads {
		folder := releasedFolder(st, dl.Name, snap, found)
		if folder == "" {
			dl.provisional = false
			rest = append(rest, dl)
			continue
		}
		dl.Table.Source, dl.Table.Path, dl.exact = snap.Source.Location, folder, true
		released = append(released, dl)
	}
	if err := fill(ctx, st, snap, released); err != nil || len(rest) == 0 {
		return err
	}
	return d.fillLatest(ctx, st, rest)
}

// releasedFolder returns where the releases hold a skill or a pack that is locked from git, or "".
func releasedFolder(st *store.Store, key string, snap *fetch.Snapshot, found []fetch.Found) string {
	if name, isPack := manifest.PackName(key); isPack {
		if slices.ContainsFunc(snap.Artifacts(), func(a source.Artifact) bool { return a.Name == name }) {
			return name
		}
		return ""
	}
	f, _ := find(found, upstreamName(st, key, cmp.Or(st.Locked.Get(key).Path, key))) // none has no path
	return f.Path
}

// follow points a download at its skill's folder: the locked one, else wherever a skill of its name now lies.
func follow(st *store.Store, dl *Download, skills *shelf) error {
	locked, ok := st.Locked.Lookup(dl.Name)
	if !ok || !sameRepository(locked.Table(), dl.Table) {
		return nil
	}
	if asked, err := dl.Table.Origin(); err != nil || !tree.Under(cmp.Or(locked.Path, "."), asked.Path) {
		return err
	}
	folder := cmp.Or(locked.Path, ".")
	f, ok := skills.at(folder)
	if !ok {
		name := upstreamName(st, dl.Name, folder)
		namesakes := slices.DeleteFunc(skills.called(name, "."), func(f fetch.Found) bool { return f.Name != name || !f.Working() })
		if len(namesakes) == 0 {
			return errGone
		}
		var err error
		if f, err = find(namesakes, name); err != nil {
			return err
		}
	}
	src, err := dl.Table.Origin()
	dl.Table, dl.exact, dl.variants = manifest.Skill{Source: src.Location, Ref: src.Ref, Path: f.Path}, true, f.Variants
	return err
}

// upstreamName returns what a skill is called in its source, which --as may have hidden.
func upstreamName(st *store.Store, name, folder string) string {
	files := st.Base(name)
	if files == nil {
		files, _ = st.Files(name, st.Path(name)) // without files the folder's name has to do
	}
	if parsed, err := st.Parse(path.Base(folder), files); err == nil {
		return slug.ID(parsed.Name, path.Base(folder))
	}
	return name
}

// addedSince returns the skills that a source has gained since a locked commit, and that are not installed.
// Where history was rewritten and that commit is lost, none can be told to be new.
func (d *downloader) addedSince(ctx context.Context, st *store.Store, since manifest.Locked, found []fetch.Found, ours []*Download) []fetch.Found {
	snap, err := d.openFor(ctx, st, lockedDownload("", since))
	if err != nil {
		return nil
	}
	before, err := snap.Skills(ctx)
	if err != nil {
		return nil
	}
	seen := map[string]bool{}
	for _, f := range before {
		seen[f.Name] = true
	}
	return slices.DeleteFunc(notInstalled(st, found, ours), func(f fetch.Found) bool { return seen[f.Name] })
}

// notInstalled returns the skills that a source offers, less those that the scope has.
func notInstalled(st *store.Store, found []fetch.Found, ours []*Download) []fetch.Found {
	taken := map[string]bool{}
	for _, dl := range ours {
		taken[dl.Locked().Path] = true
	}
	return slices.DeleteFunc(slices.Clone(found), func(f fetch.Found) bool {
		_, declared := st.Declared.Skills[f.Name]
		return !f.Offered() || declared || taken[f.Path]
	})
}
