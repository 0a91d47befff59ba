package install

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/metier/metier/internal/check/licence"
	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/text/textfile"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/worktree"
)

// findNotices gives each loaded folder what its source says of licences above it. Offline, what the cache lacks is
// passed over, and the next update adds it.
func findNotices(ctx context.Context, snap *fetch.Snapshot, paths []string, loaded []fetch.Loaded) error {
	notices, err := snap.Notices(ctx, paths)
	if err != nil && snap.Offline {
		return nil
	} else if err != nil {
		return err
	}
	var declared string
	if snap.Source.Kind == source.NPM {
		var npm struct{ License string }
		data, _ := snap.File(ctx, "package.json") // a package without a sound one declares nothing
		_ = json.Unmarshal(textfile.Decode(data), &npm)
		declared = npm.License
	}
	for i, notice := range notices {
		if i > 0 && len(tree.Diff(notice, notices[i-1])) == 0 { // as for all the skills of one folder
			loaded[i].Licence, loaded[i].Notice = loaded[i-1].Licence, loaded[i-1].Notice
			continue
		}
		loaded[i].Licence = licence.Of(licence.Place{Declared: declared, Files: func() tree.Tree { return notice }}).License
		loaded[i].Notice = notice
	}
	return nil
}

// withNotice adds to a lock entry the licence that its files lie under in their source, and the notice to keep of that.
// Files that have a licence of their own keep only the attributions, unless they carry others from outside.
func withNotice(l manifest.Locked, loaded fetch.Loaded) manifest.Locked {
	notice, isLicence := loaded.Notice, func(f tree.File) bool { return licence.IsFile(f.Path) }
	l.SourceLicense = loaded.Licence
	if slices.ContainsFunc(loaded.Tree, isLicence) && len(l.Carried) == 0 {
		notice = notice.Filter(func(f tree.File) bool { return !isLicence(f) })
	}
	notice = notice.Filter(func(f tree.File) bool { // a pack has its repository's already
		own, ok := loaded.Tree.Get(f.Path)
		return !ok || own.Sum != f.Sum
	})
	if src, err := l.Origin(); err == nil && len(notice) > 0 {
		l.Notice, l.NoticeFiles = store.NoticeName(src.Name(), notice), notice
	}
	return l
}

// keepCopiedNotice keeps the notice of a skill that is copied in from a folder, and so has no lock entry to name one.
func (a *addition) keepCopiedNotice(ctx context.Context, s *plan.Skill, folder string, loaded fetch.Loaded) error {
	if loaded.Licence == "" {
		above := a.aboveSource(ctx)
		loaded.Licence, loaded.Notice = above.Licence, tree.New(slices.Concat(above.Notice, loaded.Notice)...)
	}
	locked := withNotice(manifest.Locked{Source: folder, Kind: source.Local}, loaded)
	switch license := licencesGiven(&a.stated, a.plan.Store, s.Name, locked, s.Files)[s.Name].License; {
	case !a.Scope.Shared():
	case license == licence.Proprietary:
		s.Notef("it is proprietary, and git would commit it; add it with -g if you may not share it")
	case license == "":
		s.Notef("it states no licence, and git would commit it; add it with -g if you may not share it")
	}
	if locked.NoticeFiles == nil {
		return nil
	}
	have, err := a.plan.Store.Notice(filepath.Join(store.CopiedNotices, s.Name))
	if now := txn.Dir(locked.NoticeFiles); err == nil && !now.Equal(have.Was) {
		s.Also(txn.Op{Path: have.Path, Was: have.Was, Now: now})
	}
	return err
}

// aboveSource returns what lies above a local source in its own work tree. It looks once.
func (a *addition) aboveSource(ctx context.Context) fetch.Loaded {
	if a.above != nil {
		return a.above[0]
	}
	a.above = make([]fetch.Loaded, 1)
	root := worktree.Root(a.Source.Location)
	folder, inside := txn.Within(root, a.Source.Location)
	if _, isArchive := a.ArchiveFile(); isArchive || root == "" || !inside || root == a.Scope.Env.UserHome {
		return a.above[0]
	}
	// What cannot be read there states no licence.
	if snap, err := a.client(a.plan.Store.Settings.Limits).Open(ctx, source.Source{Kind: source.Local, Location: root}, ""); err == nil {
		defer snap.Close()
		_ = findNotices(ctx, snap, []string{filepath.ToSlash(folder)}, a.above)
	}
	return a.above[0]
}

// lacksNotice returns a function that reports whether a scope lacks the notice that an entry names, or has it changed.
func lacksNotice(st *store.Store) func(manifest.Locked) bool {
	lacks := map[string]bool{"": false}
	return func(l manifest.Locked) bool {
		if _, known := lacks[l.Notice]; !known {
			have, _ := st.Notice(l.Notice) // one that cannot be read is not intact
			lacks[l.Notice] = st.Vendors() && !have.Intact
		}
		return lacks[l.Notice]
	}
}

// mendNotices fetches the notices that the plan's entries name and the scope lacks. An update also locks anew those
// that can no longer be had, and looks for the licences of the entries that have none on record.
func (d *downloader) mendNotices(ctx context.Context, p *plan.Plan) {
	st, lacks, relock := p.Store, lacksNotice(p.Store), p.Intent() == plan.Update
	var wanting []*plan.Skill
	for _, s := range p.Opened() {
		if s.Stopped() || s.Locked == nil || s.Locked.Digest == "" || s.Locked.NoticeFiles != nil {
			continue
		}
		// Nothing lies above the root of a repository, or of an archive, but for an npm package's declaration.
		nested := s.Locked.Path != "" && s.Locked.Kind != source.Builtin || s.Locked.Kind == source.NPM
		unrecorded := s.Locked.Notice+s.Locked.SourceLicense == "" && manifest.SameEntry(s.Locked, st.Locked[s.Name])
		if lacks(*s.Locked) || relock && !d.settled && nested && unrecorded {
			wanting = append(wanting, s)
		}
	}
	for _, found := range d.noticesOf(ctx, st, wanting) {
		p.DoNotCache()
		s := found.skill
		mended := *s.Locked
		mended.Notice = ""
		mended = withNotice(mended, fetch.Loaded{Tree: s.Files, Notice: found.files, Licence: found.licence})
		switch {
		case found.err == nil && relock:
			if !mended.Equal(*s.Locked) {
				s.Notef("its source's licence is now on record")
			} else if mended.NoticeFiles == nil {
				continue
			}
			s.Locked = &mended
		case found.err == nil && mended.Notice == s.Locked.Notice:
			mended.SourceLicense = s.Locked.SourceLicense
			s.Locked = &mended
		case lacks(*s.Locked):
			why := cmp.Or(found.err, fmt.Errorf("its source no longer gives it; %s locks the present one", st.Scope.Command("update "+s.Name)))
			s.Notef("its licence notice could not be restored: %s", source.Redact(why.Error()))
		}
	}
}

// foundNotice is what a skill's source has above its folder, at the locked version.
type foundNotice struct {
	skill   *plan.Skill
	files   tree.Tree
	licence string
	err     error
}

// noticesOf asks the skills' sources. One download stands for all the skills of a commit, which may be thousands.
func (d *downloader) noticesOf(ctx context.Context, st *store.Store, skills []*plan.Skill) []foundNotice {
	type version struct{ source, ref, commit, only string }
	all, byVersion, served := make([]foundNotice, len(skills)), map[version]*Download{}, map[*Download][]*foundNotice{}
	for i, s := range skills {
		v := version{s.Locked.Source, s.Locked.Ref, s.Locked.Commit, ""}
		if s.Locked.Kind != source.Git {
			v.only = s.Name
		}
		if byVersion[v] == nil {
			byVersion[v] = lockedDownload(s.Name, *s.Locked)
		}
		all[i].skill = s
		served[byVersion[v]] = append(served[byVersion[v]], &all[i])
	}
	// A source that cannot be asked fails only its own downloads, and no skill depends on them.
	_ = eachSource(ctx, slices.Collect(maps.Values(byVersion)), func(group []*Download) error {
		snap, err := d.openFor(ctx, st, group...)
		if err != nil {
			return err
		}
		var wanted []*foundNotice
		for _, dl := range group {
			wanted = append(wanted, served[dl]...)
		}
		paths, loaded := make([]string, len(wanted)), make([]fetch.Loaded, len(wanted))
		for i, n := range wanted {
			paths[i] = cmp.Or(n.skill.Locked.Path, ".")
		}
		err = findNotices(ctx, snap, paths, loaded)
		for i, n := range wanted {
			n.files, n.licence = loaded[i].Notice, loaded[i].Licence
		}
		return err
	})
	for dl, notices := range served {
		for _, n := range notices {
			n.err = dl.Err
		}
	}
	return all
}

// licencesOf returns the licence of a skill or, by their addresses, those of a pack's skills. A pack without skills has its own.
func licencesOf(st *store.Store, key string, l manifest.Locked, files tree.Tree) map[string]licence.Terms {
	return licencesGiven(new(sync.Map), st, key, l, files)
}

// licencesGiven is licencesOf, and parses no SKILL.md whose licence is among those stated; see downloader.
func licencesGiven(stated *sync.Map, st *store.Store, key string, l manifest.Locked, files tree.Tree) map[string]licence.Terms {
	of := func(name string, own tree.Tree, outer ...licence.Place) licence.Terms {
		place := licence.Place{From: licence.Frontmatter, Files: func() tree.Tree { return own }}
		main, _ := store.SkillFile(own)
		if declared, known := stated.Load(main.Sum); known {
			place.Declared = declared.(string)
		} else if parsed, err := st.Parse(name, own); err == nil {
			place.Declared = store.DeclaredLicence(parsed)
		}
		return licence.Of(append([]licence.Place{place}, outer...)...)
	}
	repository := licence.Place{From: licence.Repository, Declared: l.SourceLicense}
	if !manifest.IsPack(key) {
		return map[string]licence.Terms{key: of(key, files, repository)}
	}
	contents := store.ContentsOf(key, files)
	pack := licence.Place{From: licence.Pack, Declared: contents.License, Files: func() tree.Tree { return files }}
	all := map[string]licence.Terms{}
	for _, m := range contents.Members {
		all[m.Address()] = of(m.Name, m.Files(files), pack, repository)
	}
	if len(all) == 0 {
		all[key] = licence.Of(pack, repository)
	}
	return all
}

// noteRelicensing says where another version of an entry is under another licence. The entry's files are still the old ones.
func noteRelicensing(p *plan.Plan, s *plan.Skill, next manifest.Locked, files tree.Tree) {
	if s.Locked == nil || s.Files == nil {
		return
	}
	before, after := licencesOf(p.Store, s.Name, *s.Locked, s.Files), licencesOf(p.Store, s.Name, next, files)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(after)) {
		// An entry from before licences were locked has none on record.
		if was, now := before[name].License, after[name].License; was != now && (was != "" || now == licence.Proprietary) {
			changes = manifest.Union(changes, []string{"from " + cmp.Or(was, "none") + " to " + cmp.Or(now, "none")})
		}
	}
	if len(changes) > 0 {
		s.Notef("its licence changes %s", names(changes))
	}
}

// licensed is a skill with the name of its licence, or "".
type licensed struct{ name, licence string }

// vendoredLicences returns the licences of what a plan newly gives git to commit, by the entries' keys.
func (d *downloader) vendoredLicences(p *plan.Plan) map[string][]licensed {
	if !p.Store.Vendors() {
		return nil
	}
	added := slices.DeleteFunc(p.Opened(), func(s *plan.Skill) bool { return !s.New() || s.Stopped() || s.Locked == nil || s.Linked != "" })
	terms := make([][]licensed, len(added))
	parallel.Each(len(added), func(i int) {
		s := added[i]
		all := licencesGiven(&d.stated, p.Store, s.Name, *s.Locked, s.Files)
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if all[name].License != "" || s.Locked.Kind != source.Local { // a folder of the project's own needs no licence
				terms[i] = append(terms[i], licensed{name, all[name].License})
			}
		}
	})
	all := map[string][]licensed{}
	for i, s := range added {
		all[s.Name] = terms[i]
	}
	return all
}

// noteUnlicensed names, in one note, the added skills that the user may have no right to share.
func (in Installer) noteUnlicensed(report *plan.Report, licences map[string][]licensed) {
	by := map[string][]string{}
	for _, o := range report.Skills {
		for _, s := range licences[o.Name] {
			if o.Result == plan.Added {
				by[s.licence] = append(by[s.licence], s.name)
			}
		}
	}
	var kinds []string
	if len(by[licence.Proprietary]) > 0 {
		kinds = append(kinds, "what is proprietary ("+problem.Some(by[licence.Proprietary], 10)+")")
	}
	if len(by[""]) > 0 {
		kinds = append(kinds, "what states no licence ("+problem.Some(by[""], 10)+")")
	}
	if len(kinds) > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("git would commit %s; if you may not share that, `vendor = false` in %s keeps installed skills out of git",
			strings.Join(kinds, " and "), in.Scope.Show(in.Scope.Manifest())))
	}
}
