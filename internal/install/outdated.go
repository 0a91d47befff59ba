package install

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/metier/metier/internal/inventory/reader"
	"github.com/metier/metier/internal/parallel/progress"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/scope/txn"
	"github.com/metier/metier/internal/source"
)

// State is how a skill stands against its source.
type State string

// The states.
const (
	Current State = "current"
	Changed State = "changed"
	Behind  State = "behind"  // as its ref wants it, but the source has a newer version
	Added   State = "added"   // new in a source that other skills came from, and not installed
	Removed State = "removed" // its source no longer has it
	Unknown State = "unknown" // its source could not be asked
)

// Standing is one skill's State, with the versions compared.
type Standing struct {
	Name    string  `json:"name"`
	State   State   `json:"state"`
	Source  string  `json:"source"`
	Ref     string  `json:"ref,omitempty"`
	Profile string  `json:"profile,omitempty"` // that decides its version; an update then also adds or removes it
	Locked  Version `json:"locked,omitzero"`
	Latest  Version `json:"latest,omitzero"` // what an update would lock

	// The names of three versions: the locked one, the one that an update takes, and the source's newest.
	Current   string `json:"current,omitempty"`
	Wanted    string `json:"wanted,omitempty"`
	Newest    string `json:"newest,omitempty"`
	NewestRef string `json:"newest_ref,omitempty"` // takes the newest, where Ref does not
	Retagged  bool   `json:"retagged,omitempty"`   // the version's tag that is locked now names another commit

	Pinned bool   `json:"pinned,omitempty"`
	Error  string `json:"error,omitempty"`
	Next   string `json:"next,omitempty"`
}

// Due reports whether an update would change the skill.
func (s Standing) Due() bool {
	return !s.Pinned && (s.State == Changed || s.Profile != "" && (s.State == Added || s.State == Removed))
}

// Move shows the change of version.
func (s Standing) Move() string {
	switch from, to := s.Locked, s.Latest; {
	case s.Current != "" && s.Wanted != "" && s.Current != s.Wanted:
		return s.Current + " → " + strings.TrimPrefix(s.Wanted, builtInWith)
	case s.Profile != "" && from.Digest == to.Digest:
		return "its settings or patch"
	case manifest.IsProfile(s.Name):
	case from.Commit != "" && from.Commit == to.Commit:
		return "its carried files"
	}
	return ""
}

const builtInWith = "metier "

// nameVersions returns the names of two versions of a download's entry, in the most telling words that differ.
func (dl *Download) nameVersions(from, to manifest.Locked) (string, string) {
	words := func(l manifest.Locked) []string {
		metier, commit := l.Metier, l.Commit[:min(len(l.Commit), shortCommit)]
		if metier != "" {
			metier = builtInWith + metier
		}
		return []string{cmp.Or(dl.versionName(l), l.Version), cmp.Or(dl.versionName(l), commit), metier}
	}
	was, now := words(from), words(to)
	for i := range was {
		if was[i] != "" && now[i] != "" && was[i] != now[i] {
			return was[i], now[i]
		}
	}
	return cmp.Or(was...), cmp.Or(now...)
}

// Version names one version of a skill.
type Version struct {
	Version string `json:"version,omitempty"` // the frontmatter's
	Commit  string `json:"commit,omitempty"`
	Metier  string `json:"metier,omitempty"` // that carries it, if it is built in
	Digest  string `json:"digest,omitempty"`
}

func versionOf(l manifest.Locked) Version {
	return Version{l.Version, l.Commit, l.Metier, string(l.Digest)}
}

// Outdated compares the named skills, or for none all of them, with their sources. It changes nothing in the scope.
// With latest, the version that is wanted is the newest, as for [Update.Latest].
func (in Installer) Outdated(ctx context.Context, names []string, latest bool) ([]Standing, error) {
	defer progress.Start(ctx, "Asking the sources", 0).End()
	d := downloader{Installer: in, discover: len(names) == 0, beyond: true, toNewest: latest}
	defer d.close()
	return d.outdated(ctx, names)
}

func (d *downloader) outdated(ctx context.Context, names []string) ([]Standing, error) {
	st, err := d.readUsedStore(ctx)
	if err != nil {
		return nil, err
	}
	if names, err = updatable(st, names); err != nil {
		return nil, err
	}
	downloads, err := d.latest(ctx, st, names)
	if err != nil {
		return nil, err
	}
	return d.standings(ctx, st, downloads), nil
}

func (d *downloader) standings(ctx context.Context, st *store.Store, downloads []*Download) []Standing {
	all := d.profileStandings(st, downloads)
	for _, dl := range downloads {
		if dl.move != nil {
			all = append(all, dl.move.standing(st, dl))
			continue
		}
		locked, declared := st.Locked.Get(dl.Name), st.Declared.Skills[dl.Name]
		s := Standing{Name: dl.Name, State: Changed, Source: source.Redact(declared.Source), Locked: versionOf(locked), Pinned: declared.Pinned}
		s.Latest = versionOf(dl.Locked())
		switch {
		case errors.Is(dl.Err, errGone):
			s.State = Removed
		case dl.Err != nil:
			s.State, s.Error, s.Next = Unknown, source.Redact(dl.Err.Error()), problem.Hint(dl.Err)
		case !sameFiles(locked, dl.Locked()), dl.movedRef != "":
		case dl.newest.ref != "":
			s.State = Behind
		default:
			s.State = Current
		}
		all = append(all, dl.withVersions(s, declared, locked))
		for _, skill := range d.newlyWaiting(ctx, st, dl) {
			name, _ := manifest.PackName(dl.Name)
			all = append(all, Standing{Name: name + ":" + skill, State: Added, Source: s.Source})
		}
		for _, f := range dl.newcomers {
			all = append(all, Standing{Name: f.Name, State: Added, Source: s.Source})
		}
	}
	slices.SortStableFunc(all, func(a, b Standing) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// withVersions completes the standing of a download with its ref and the names of its versions.
func (dl *Download) withVersions(s Standing, declared manifest.Skill, locked manifest.Locked) Standing {
	if src, err := declared.Origin(); err == nil {
		s.Ref = src.Ref
	}
	if s.State == Changed {
		s.Current, s.Wanted = dl.nameVersions(locked, dl.Locked())
	} else {
		s.Current, _ = dl.nameVersions(locked, locked)
	}
	if s.State == Current || s.State == Behind {
		s.Wanted = s.Current
	}
	s.Newest, s.NewestRef, s.Retagged = cmp.Or(dl.newest.name, s.Wanted), dl.newest.ref, dl.retagged(locked)
	if s.State == Changed && dl.movedRef != "" {
		s.Newest = s.Wanted
	}
	return s
}

// sameFiles reports whether two entries lock the same upstream files, from the same artifact if from any.
// Executable bits count where no patch can have changed them.
func sameFiles(have, latest manifest.Locked) bool {
	return have.Digest == latest.Digest && have.SHA256 == latest.SHA256 && have.URL == latest.URL &&
		have.Signer == latest.Signer && have.Signature == latest.Signature && slices.Equal(have.Variants, latest.Variants) &&
		(have.Patched != "" || slices.Equal(have.Executables, latest.Executables))
}

// Freshness is a [reader.Probe] for the skills of the installer's scope. It gives the answer of [Installer.Outdated].
func (in Installer) Freshness(ctx context.Context, s reader.Skill) (reader.Freshness, error) {
	unknown := reader.Freshness{Status: reader.Unknown, Summary: "it has no source to ask"}
	if s.Provenance == nil || s.Provenance.Source == "" {
		return unknown, nil
	}
	st, err := in.readStore(ctx)
	if err != nil {
		return unknown, err
	}
	for _, key := range st.Packs { // a pack's skill is as fresh as its pack
		if _, inside := txn.Within(st.Path(key), s.Path); inside {
			s.Name = key
		}
	}
	d := downloader{Installer: in}
	defer d.close()
	all, err := d.outdated(ctx, []string{s.Name})
	if err != nil || len(all) == 0 {
		return unknown, err
	}
	// A profile answers for all its skills, or with its own error.
	all = all[max(0, slices.IndexFunc(all, func(one Standing) bool { return one.Name == s.Name })):]
	switch all[0].State {
	case Current:
		return reader.Freshness{Status: reader.Fresh}, nil
	case Changed:
		return reader.Freshness{Status: reader.Stale, Summary: "its source has changed it; " + in.Scope.Command("update "+s.Name) + " takes the change"}, nil
	case Removed:
		return reader.Freshness{Status: reader.Dead, Summary: "its source no longer has it"}, nil
	default:
		return unknown, errors.New(all[0].Error)
	}
}
