package inventory

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/metier/metier/internal/check/licence"
	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/policy"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/text/slug"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/watch"
	"github.com/metier/metier/skill"
)

var (
	errMissing     = errors.New("is declared, but not installed")
	errDraft       = errors.New("is a draft")
	errNoSkillFile = errors.New("it has no " + skill.FileName)
)

// Record describes one definition of a name. It is plain data, so that it can be stored and sent.
type Record struct {
	Name        string        `json:"name"`                // its folder's, whatever the frontmatter says
	Pack        string        `json:"pack,omitempty"`      // that it is part of
	PackPath    string        `json:"pack_path,omitempty"` // that pack's folder
	Description string        `json:"description"`
	Scope       scope.Kind    `json:"scope"`
	Path        string        `json:"path"` // its folder: absolute and free of links
	Own         bool          `json:"own"`  // the user put it in the store
	Source      string        `json:"source,omitempty"`
	Ref         string        `json:"ref,omitempty"`
	Commit      string        `json:"commit,omitempty"`
	Metier      string        `json:"metier,omitempty"`   // the version that wrote it, if it is built in
	Profiles    []string      `json:"profiles,omitempty"` // that give it, as manifest.Manifest.ProfilesOf has them
	Linked      bool          `json:"linked,omitempty"`   // the store links to its author's folder
	Load        manifest.Load `json:"load"`
	Local       bool          `json:"local,omitempty"` // a switch of this clone decides Load
	Pinned      bool          `json:"pinned"`
	Meta
	Trust                // set only by RateAll and Detail
	licence.Terms        // set only by FindLicences and Detail
	SupersededBy  string `json:"superseded_by,omitempty"` // set only in a Listing
}

// ID identifies a definition. Two names may link to one folder.
type ID struct{ Name, Path string }

// ID returns the record's identity.
func (r Record) ID() ID { return ID{r.Name, r.Path} }

// Traits is what metier takes from a SKILL.md for its own decisions, and shows to nobody.
type Traits struct {
	Manual bool   // as store.Manual gives it
	Repo   bool   // as store.IsRepo gives it
	Sum    string // of the file's bytes

	Title           string // the name in its frontmatter
	WhenToUse       string // which an agent's catalog may add to the description
	DeclaredLicence string // as store.DeclaredLicence gives it
}

// Skill is a Record with the way to its files.
type Skill struct {
	Record
	Traits `json:"-"`

	Parsed *skill.Skill `json:"-"` // nil in a Listing, and where Err is set
	Err    error        `json:"-"` // why it cannot be read

	store *store.Store // that holds it or, for an external one, whose agents found it
	file  string       // the name of its SKILL.md
}

// Home returns the scope that holds the skill or, for an external one, in whose agents' folders it lies.
func (s Skill) Home() scope.Scope { return s.store.Scope }

// Store returns the store of its Home.
func (s Skill) Store() *store.Store { return s.store }

// Selector returns what tells this definition from those of its name in other scopes.
func (s Skill) Selector() scope.Selector {
	if s.Scope == External {
		return scope.Selector(External)
	}
	return s.Home().Selector()
}

// Origin returns the skill's source or, without one, a word for where it came from.
func (s Skill) Origin() string {
	switch {
	case s.Source != "":
		return s.Source
	case s.Own:
		return "own"
	}
	return "unknown"
}

// Where returns the skill's folder as a user would write it.
func (s Skill) Where() string { return s.Home().Show(s.Path) }

// File returns the path of the SKILL.md of a skill that was read, or "" if none was found.
func (s Skill) File() string {
	if s.file == "" {
		return ""
	}
	return s.Path + string(filepath.Separator) + s.file
}

// Exposure returns what decides whether a skill of a Listing reaches a model unasked.
func (s Skill) Exposure() store.Exposure {
	return store.Exposure{
		Load: s.Load, Status: s.Status, Own: s.Own, Repo: s.Repo, Manual: s.Manual, Superseded: s.SupersededBy != "",
	}
}

// Unmatchable says why no prompt would get a skill of a Listing even if it were on demand, or returns "".
func (s Skill) Unmatchable() string {
	switch {
	case s.Denied():
		return "the policy denies it"
	case s.Err != nil:
		return "it cannot be read"
	case s.SupersededBy != "":
		return s.SupersededBy + " supersedes it"
	case s.Status == store.Deprecated:
		return "it is deprecated"
	case s.Manual:
		return "only a person may call it"
	}
	return ""
}

// Absent reports whether there is no active SKILL.md, good or bad, behind the name. A denied one is not active.
func (s Skill) Absent() bool {
	return policy.IsDenied(s.Err) || errors.Is(s.Err, errMissing) || errors.Is(s.Err, errNoSkillFile) || errors.Is(s.Err, errDraft)
}

// Counter returns the scope that counts the skill's use, and under which name.
func (s Skill) Counter() (scope.Scope, string) {
	if s.Scope == External {
		return s.Home().Env.Global(), "external:" + s.Name
	}
	return s.Home(), s.Address()
}

// appendStored appends, unread, the skills that a store holds or its manifest declares.
func appendStored(skills []Skill, st *store.Store) []Skill {
	names, first := st.Names(), len(skills)
	skills = slices.Grow(skills, len(names))
	entries := skills[first : first+len(names)] // those that are skills move up into their places
	parallel.Each(len(names), func(i int) { entries[i] = storedEntry(st, names[i]) })
	var packed []Skill
	spelt := make(map[string]int, len(st.Folders))
	for i, name := range names {
		s := &entries[i]
		switch {
		case !st.Holds(name) && s.Err == nil:
			continue
		case !st.Holds(name):
		case manifest.IsPack(name):
			packed = append(packed, members(st, *s)...)
			continue
		default:
			folded := tree.Fold(name)
			if twin, twice := spelt[folded]; twice {
				s.Err = problem.Invalid.With(fmt.Errorf("%s and %s are one name", skills[twin].Where(), s.Where()), "rename or remove one of them")
				skills[twin].Err = s.Err
			}
			spelt[folded] = len(skills)
		}
		skills = append(skills, *s)
	}
	if len(packed) > 0 {
		skills = append(skills, packed...)
		markRivals(skills[first:])
	}
	return skills
}

// storedEntry describes one of a store's names, unread. One that is declared with a source, but absent, has an Err.
func storedEntry(st *store.Store, name string) Skill {
	declared := st.Declared.Skill(name)
	s := Skill{store: st, Record: Record{
		Name: name, Scope: st.Scope.Kind, Path: st.Path(name), Own: st.Own(name), Source: declared.Source, Ref: declared.Ref,
		Linked: declared.Link, Load: declared.Load, Pinned: declared.Pinned, Profiles: st.Declared.ProfilesOf(name),
	}}
	if locked := st.Locked[name]; locked != nil {
		s.Source, s.Ref, s.Commit, s.Metier = locked.Source, locked.Ref, locked.Commit, locked.Metier
	}
	s.Source = source.Redact(s.Source)
	held := st.Holds(name)
	if !held && declared.Source != "" {
		s.Err = problem.Invalid.With(fmt.Errorf("%s %w", name, errMissing), "run "+st.Scope.Command("install"))
		if err := st.Barred(name).Whole; policy.IsDenied(err) {
			s.Err = s.denied(err)
		}
	}
	if !held || manifest.IsPack(name) {
		return s
	}
	s.switchLocally()
	if st.IsLink(name) {
		s.follow(declared)
	}
	if err := slug.Check(name); err != nil {
		s.Err = fmt.Errorf("%s: %w", s.Where(), err)
	} else if skill.IsFileName(name) {
		s.Err = problem.Invalid.With(fmt.Errorf("%s: that name is reserved", s.Where()), "rename the folder")
	}
	return s
}

func (s *Skill) follow(declared manifest.Skill) {
	dir, err := store.Follow(s.Home(), declared, s.Path)
	if err != nil {
		s.Err = fmt.Errorf("%s: %w", s.Name, err)
		return
	}
	s.Path = dir
}

// Reread returns the skill with its SKILL.md parsed, or with Err set.
func (s Skill) Reread() Skill { return s.parse(s.store.FS()).underPolicy() }

// Again is Reread for a skill of a Snapshot, whose file has been recorded and judged already.
func (s Skill) Again() Skill { return s.parse(watch.Disk) }

// parse is Reread without the deny list.
func (s Skill) parse(fsys *watch.FS) Skill {
	if s.Err != nil {
		return s
	}
	data, err := s.skillFile(fsys, s.store.Settings.Limits)
	if err != nil {
		s.Err = fmt.Errorf("%s: %w", s.Where(), err)
		return s
	}
	err = s.take(data)
	if bad, ok := errors.AsType[*skill.ParseError](err); ok {
		bad.File = s.Home().Show(filepath.Join(s.Path, s.file))
	}
	s.Err = problem.Invalid.With(err, "mend that line; `metier validate` checks the file")
	if s.Status == store.Draft {
		s.Parsed, s.Err = nil, problem.Invalid.With(fmt.Errorf("%s %w", s.Name, errDraft), s.Home().Command("promote "+s.Name)+" makes it active")
	}
	return s
}

// take sets all that comes from the bytes of the skill's SKILL.md.
func (s *Skill) take(data []byte) (err error) {
	if s.Parsed, err = skill.Parse(s.Name, s.file, data); err != nil {
		return err
	}
	sum := sha256.Sum256(data)
	s.Traits = Traits{store.Manual(s.Parsed), store.IsRepo(s.Parsed), hex.EncodeToString(sum[:16]), s.Parsed.Name, s.Parsed.Text("when_to_use"), store.DeclaredLicence(s.Parsed)}
	s.Description, s.Meta = s.Parsed.Description, MetaOf(s.Parsed, s.Own)
	s.Parsed.Body = s.FillRoot(s.Parsed.Body)
	return nil
}

func (s *Skill) skillFile(fsys *watch.FS, limits tree.Limits) (data []byte, err error) {
	s.file, err = s.findFile(fsys)
	if err != nil {
		return nil, err
	}
	root, err := fsys.OpenRoot(s.Path)
	if err != nil {
		return nil, cause(err)
	}
	defer root.Close()
	return ReadFile(root, s.file, limits)
}

// findFile returns the name of the skill's SKILL.md, in whatever letter case it has.
func (s Skill) findFile(fsys *watch.FS) (string, error) {
	entries, err := fsys.Find(s.Path, skill.FileName)
	if s.Linked && errors.Is(err, fs.ErrNotExist) {
		next := "put it back, or run " + s.Home().Command("remove "+s.Name)
		return "", problem.Invalid.With(errors.New("the linked folder is missing"), next)
	}
	return skillFileAmong(entries, err)
}

// FindFile returns the name of a folder's SKILL.md, in whatever letter case it has.
func FindFile(folder fs.FS) (string, error) { return skillFileAmong(fs.ReadDir(folder, ".")) }

func skillFileAmong(entries []fs.DirEntry, err error) (string, error) {
	if err != nil {
		return "", cause(err)
	}
	for _, e := range entries { // capitals sort first, so the proper name wins
		if skill.IsFileName(e.Name()) && !e.IsDir() {
			return e.Name(), nil
		}
	}
	return "", problem.Invalid.With(errNoSkillFile, "add one, or remove the folder")
}

// ReadFile returns the bytes of a folder's SKILL.md, unless it is over the limit or no plain file.
func ReadFile(folder fs.FS, name string, limits tree.Limits) ([]byte, error) {
	info, err := fs.Stat(folder, name)
	if err != nil || !info.Mode().IsRegular() {
		if _, notLink := fs.ReadLink(folder, name); notLink == nil {
			return nil, problem.Invalid.With(fmt.Errorf("%s is a link that leads to no file of the skill", name), "put the file itself in its place")
		}
		return nil, fmt.Errorf("%s: %w", name, cmp.Or(cause(err), errNotFile))
	}
	if err := limits.CheckSkillFile(name, info.Size()); err != nil {
		return nil, err
	}
	data, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, cause(err))
	}
	return data, nil
}

var errNotFile = errors.New("not a regular file")

// cause strips the system call and path from an error, for a message that names the file itself.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
