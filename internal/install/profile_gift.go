package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/skill"
)

// gift is a skill or a pack as one profile has it.
type gift struct {
	from  *profile // nil where the scope's lock speaks for a profile that was not asked
	name  string   // the profile's
	given manifest.Given
	entry manifest.Locked // as the profile has locked it; for its own, only where it lies until it is loaded
	err   error

	own   bool        // its files lie in the profile's source
	want  tree.Digest // what an own one's files must be, if the profile's lock says so
	files *Download   // an own one's, once they are loaded
}

// findGifts lists what the profile's manifest asks for, and the skills and packs of its own.
func (pr *profile) findGifts(ctx context.Context, declared manifest.Manifest, lock manifest.Lock) error {
	stored, err := pr.stored(ctx)
	if err != nil {
		return err
	}
	pr.gifts = map[string]*gift{}
	for key, folder := range stored {
		name, _ := manifest.PackName(key)
		_, locked := lock[key]
		if _, downloaded := declared.Downloads[name]; !locked && !(downloaded && manifest.IsPack(key)) {
			pr.gifts[key] = pr.ownGift(declared.Skills[key], folder)
		}
	}
	for key, table := range declared.Skills {
		if table.Source == "" {
			continue
		}
		entry := lock.Get(key)
		g := &gift{from: pr, name: pr.name, given: manifest.GivenBy(table), entry: entry}
		g.given.Patched = entry.Patched
		switch {
		case entry.Source == "" || !entry.Satisfies(table):
			g.entry, g.err = manifest.Locked{Source: table.Source, Path: table.Path}, pr.fault(staleLock("it"))
		case entry.Kind == source.Local, entry.Kind == manifest.Linked:
			g = pr.localGift(table, entry, stored[key])
		}
		if inner := declared.ProfilesOf(key); len(inner) > 0 {
			g.given.Through = inner[0]
		}
		pr.gifts[key] = g
	}
	return nil
}

// stored returns, by key, the folders of the skills and packs that the profile's source holds in its store.
func (pr *profile) stored(ctx context.Context) (map[string]string, error) {
	folders := map[string]string{}
	for _, kind := range []string{"skills", "packs"} {
		dir := path.Join(pr.dir, ".metier", kind)
		names, err := pr.snap.Names(ctx, dir)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			key, folder := name, path.Join(dir, name)
			if kind == "packs" {
				key = manifest.PackKey(name)
			}
			if strings.HasPrefix(name, ".") || manifest.CheckKey(key) != nil {
				continue
			}
			files, _ := pr.snap.Names(ctx, folder) // a link that leads out of the source has none
			if slices.ContainsFunc(files, skill.IsFileName) || kind == "packs" && len(files) > 0 {
				folders[key] = folder
			}
		}
	}
	return folders, nil
}

// ownGift returns a skill or a pack whose origin is a folder of the profile's source.
func (pr *profile) ownGift(table manifest.Skill, folder string) *gift {
	entry := pr.Locked()
	entry.Path, entry.Parts = folder, table.Parts
	return &gift{from: pr, name: pr.name, given: manifest.GivenBy(table), entry: entry, own: true}
}

// localGift returns one that the profile has from a folder beside it. stored is its copy in the store, or "".
func (pr *profile) localGift(table manifest.Skill, entry manifest.Locked, stored string) *gift {
	src, _ := entry.Origin() // a lock holds only sound ones
	folder := path.Join(pr.dir, src.Location, src.Path)
	g := pr.ownGift(table, folder)
	g.entry.Entry, g.entry.Include, g.entry.Exclude, g.entry.Extra = entry.Entry, entry.Include, entry.Exclude, entry.Extra
	g.want, g.given.Patched = entry.Digest, entry.Patched
	// Only the store's copy is the locked version once the folder has moved on, or if the folder is an archive.
	if stored != "" && entry.Kind != manifest.Linked {
		g = pr.ownGift(table, stored)
		g.want = entry.Expected()
	} else if path.IsAbs(src.Location) || source.CheckPath(folder) != nil {
		g.entry.Path = ""
		g.err = pr.fault(problem.With(fmt.Errorf("the profile has it from %s, which lies outside its source", src.Location), "add it there from a repository"))
	}
	if len(entry.Carried)+len(entry.Folders) > 0 || len(entry.Skills) > 0 {
		g.want = "" // what is carried or staged depends on where a source begins
	}
	g.entry.Needs = entry.Needs
	return g
}

// loadOwn reads the files of those of a profile's own gifts that the scope does not have from this very commit.
func (pr *profile) loadOwn(ctx context.Context, st *store.Store, keys []string) error {
	var downloads []*Download
	for _, key := range keys {
		g, have := pr.gifts[key], st.Locked.Get(key)
		switch {
		case g == nil || !g.own || g.err != nil:
		case have.Commit != "" && have.Commit == g.entry.Commit && sameOrigin(have, g.entry) && have.Profiles[pr.name].Equal(g.given):
			g.entry = have
		default:
			g.files = &Download{Name: key, Table: g.entry.Table(), Commit: g.entry.Commit, exact: true, follows: true, snap: pr.snap}
			downloads = append(downloads, g.files)
		}
	}
	if err := fill(ctx, st, pr.snap, downloads); err != nil {
		return err
	}
	for _, dl := range downloads {
		pr.gifts[dl.Name].takeFiles(st, dl)
	}
	return nil
}

// takeFiles completes an own gift with its download.
func (g *gift) takeFiles(st *store.Store, dl *Download) {
	switch {
	case dl.Err != nil:
		g.err = g.from.fault(dl.Err)
		return
	case g.want != "" && dl.Locked().Digest != g.want:
		g.err = g.from.fault(problem.With(errors.New("its files in the profile are not those that the profile has locked"), "`metier verify` there says how they differ"))
		return
	}
	entry := dl.Locked()
	entry.Needs, entry.Ref = g.entry.Needs, g.entry.Ref
	g.entry, dl.entry = entry, &entry
	// A download cannot make itself always on, so the profile's word stands in for that of its own skill.
	parsed, err := st.Parse(dl.Name, dl.Files)
	isOwn := g.want == "" && path.Base(path.Dir(path.Dir(g.entry.Path))) == ".metier"
	if err == nil && isOwn && !manifest.IsPack(dl.Name) && store.AlwaysOn(parsed, true, cmp.Or(g.given.Load, manifest.Listed), false) {
		g.given.Load = manifest.Always
	}
}

// sameOrigin reports whether two entries take the same files of one folder at one ref.
func sameOrigin(a, b manifest.Locked) bool {
	return a.Source == b.Source && a.Path == b.Path && a.Ref == b.Ref && a.Table().SelectsAs(b.Table())
}

// agrees reports whether two profiles give the same files.
func (g *gift) agrees(other *gift) bool {
	return g.entry.Digest == other.entry.Digest && g.given.Patched == other.given.Patched
}

// isLocked reports whether an entry of the scope's lock is the gift's version.
func (g *gift) isLocked(have manifest.Locked) bool {
	if !sameOrigin(have, g.entry) || have.ProfilePatched() != g.given.Patched {
		return false
	}
	if g.own { // a commit that leaves it alone is no new version
		return sameFiles(have, g.entry)
	}
	return have.Digest == g.entry.Digest && have.Commit == g.entry.Commit && have.SHA256 == g.entry.SHA256 && have.Signature == g.entry.Signature
}

// describe names the gift's version for people.
func (g *gift) describe() string {
	text := source.Redact(place(g.entry.Table()))
	if id := cmp.Or(g.entry.Commit, g.entry.SHA256); id != "" {
		text += " at " + id[:min(len(id), shortCommit)]
	}
	if g.given.Patched != "" {
		text += ", patched"
	}
	return text
}
