package install

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source"
)

// An entry has three versions. The current one is locked, the wanted one is what its ref stands for today, and the
// newest is the source's, whatever the ref. This file finds the newest, and the ref that takes it.

// beyond is the newest version of a source, where an entry's ref keeps it from that.
type beyond struct {
	name string // of the version, for people
	ref  string // that takes it; empty if there is nothing beyond
}

const shortCommit = 7

// namesCommit reports whether a ref is the id of the locked commit, or the start of it.
func namesCommit(ref string, locked manifest.Locked) bool {
	return len(ref) >= shortCommit && strings.HasPrefix(locked.Commit, strings.ToLower(ref))
}

// lookBeyond gives the downloads their sources' versions, and each the newest that its ref rules out.
// A source whose versions cannot be listed fails its downloads.
func (d *downloader) lookBeyond(ctx context.Context, st *store.Store, downloads []*Download) error {
	fixed := slices.DeleteFunc(slices.Clone(downloads), func(dl *Download) bool {
		src, _ := dl.Table.Origin() // the manifest holds only sound ones
		switch {
		case !sameRepository(lockedAs(st, dl.Name).Table(), dl.Table): // it is not locked from there yet
			return true
		case dl.kind == source.NPM: // only the list tells which version of the package is locked
			return false
		}
		return !source.NamesVersions(src.Ref) && !source.IsDigest(src.Ref) && !namesCommit(src.Ref, lockedAs(st, dl.Name))
	})
	err := eachSource(ctx, fixed, func(group []*Download) error { return d.findNewest(ctx, st, group) })
	for _, dl := range downloads {
		if st.Declared.Skills[dl.Name].Needed {
			dl.newest = newestOfNeed(st, dl.Name, downloads)
		}
	}
	return err
}

// findNewest is lookBeyond for the downloads of one source at one ref.
func (d *downloader) findNewest(ctx context.Context, st *store.Store, group []*Download) error {
	src, err := group[0].Table.Origin()
	if err != nil {
		return err
	}
	src.Kind, src.Path = cmp.Or(group[0].kind, src.Kind), ""
	if namesCommit(src.Ref, lockedAs(st, group[0].Name)) {
		return d.findLaterCommit(ctx, st, src, group)
	}
	all, err := d.client(st.Settings.Limits).Versions(ctx, src)
	if err != nil {
		return err
	}
	for _, dl := range group {
		locked := lockedAs(st, dl.Name)
		folder, _, _ := strings.Cut(locked.Path, "/")
		dl.versions = all
		if slices.ContainsFunc(all, func(v source.Version) bool { return v.Of != "" }) {
			dl.versions = slices.DeleteFunc(slices.Clone(all), func(v source.Version) bool { return v.Of != folder })
		}
		if source.IsDigest(src.Ref) {
			dl.newest = laterDigest(src.Ref, locked, dl.versions)
		} else if newest, ref, ok := source.Beyond(src.Ref, dl.versions); ok {
			dl.newest = beyond{newest.Name, ref}
		}
	}
	return nil
}

// laterDigest returns the newest release of a registry by its digest, unless that is the pinned one or is older.
func laterDigest(pinned string, locked manifest.Locked, versions []source.Version) beyond {
	for _, v := range versions {
		if source.IsDigest(v.Ref) && v.Ref != pinned && !source.Later(locked.Version, v.Name) {
			return beyond{v.Name, v.Ref}
		}
	}
	return beyond{}
}

// findLaterCommit is findNewest for a ref that is a commit, which follows the default branch. As ever, a commit
// counts only for the entries whose files it changes.
func (d *downloader) findLaterCommit(ctx context.Context, st *store.Store, src source.Source, group []*Download) error {
	client := d.client(st.Settings.Limits)
	src.Ref = lockedAs(st, group[0].Name).Commit
	_, then, err := client.Tip(ctx, src)
	if err != nil {
		return err
	}
	src.Ref = ""
	tip, now, err := client.Tip(ctx, src)
	if err != nil || now.Before(then) { // the commit is on a branch that is ahead
		return err
	}
	if manifest.IsProfile(group[0].Name) { // which is asked by itself, and has no files to compare
		if tip != lockedAs(st, group[0].Name).Commit {
			group[0].newest = beyond{tip[:shortCommit], tip}
		}
		return nil
	}
	trials := make([]*Download, len(group))
	for i, dl := range group {
		trials[i] = updateDownload(dl.Name, dl.Table, st.Locked.Get(dl.Name))
		trials[i].Table.Ref = tip
	}
	if err := d.fillLatest(ctx, st, trials); err != nil {
		return err
	}
	for i, trial := range trials {
		if trial.Err == nil && !sameFiles(st.Locked.Get(trial.Name), trial.Locked()) {
			group[i].newest = beyond{tip[:shortCommit], tip}
		}
	}
	return nil
}

// newestOfNeed returns where a skill that only came along would move: with those that took it from their own source,
// if they all move. The ref of any other need is for the skill that declares it to choose.
func newestOfNeed(st *store.Store, name string, downloads []*Download) beyond {
	need := st.Locked.Get(name).Table()
	var newest beyond
	for holder, locked := range st.Locked {
		declared := st.Declared.Skills[holder]
		if declared.Needed || locked.Ref != need.Ref || !slices.Contains(st.Locked.WithNeeds(holder), name) || !sameRepository(locked.Table(), need) {
			continue
		}
		i := slices.IndexFunc(downloads, func(dl *Download) bool { return dl.Name == holder })
		if i < 0 || declared.Pinned || downloads[i].newest.ref == "" || newest.ref != "" && newest != downloads[i].newest {
			return beyond{}
		}
		newest = downloads[i].newest
	}
	return newest
}

// moveRef makes a download ask for another ref than its table's, which the update then writes to the manifest.
func (dl *Download) moveRef(ref string) {
	if ref != "" {
		dl.Table.Ref, dl.movedRef = ref, ref
	}
}

// withRef returns a table at another ref. One that stood in the source's text leaves it, so that it is said once.
func withRef(table manifest.Skill, ref string) manifest.Skill {
	if src, err := source.Parse(table.Source); err == nil && src.Ref != "" {
		src.Ref = ""
		table.Source = src.String()
	}
	table.Ref = ref
	return table
}

// versionName returns what the download's source calls the version that an entry locks, or "".
func (dl *Download) versionName(l manifest.Locked) string {
	if name := source.NameOf(cmp.Or(l.Commit, l.URL), l.Ref, dl.versions); name != "" {
		return name
	}
	for _, v := range dl.versions {
		if v.Ref == l.Ref && v.ID == "" {
			return v.Name
		}
	}
	return ""
}

// retagged reports whether the version's tag that an entry is locked at now names another commit.
func (dl *Download) retagged(l manifest.Locked) bool {
	_, version := source.SplitTag(l.Ref)
	return version != "" && l.Commit != "" && slices.ContainsFunc(dl.versions, func(v source.Version) bool { return v.Ref == l.Ref && v.ID != l.Commit })
}
