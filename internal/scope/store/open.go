package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/policy"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/text/lazy"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/watch"
	"github.com/metier/metier/internal/tree/worktree"
)

// Open reads a scope. The caller keeps writers out meanwhile, or can bear a stale answer.
func Open(s scope.Scope) (*Store, error) {
	st, err := read(s, true)
	if err != nil {
		return nil, err
	}
	return st, st.finish()
}

// OpenAs is Open for a scope as it will be once its manifest and its lock have these texts.
func OpenAs(s scope.Scope, manifestText, lockText []byte) (*Store, error) {
	if lock, err := manifest.ParseLockFile(manifest.LockName, lockText); err == nil {
		s = s.WithProfiles(lock.Profiles)
	}
	st, err := read(s, false)
	if err != nil {
		return nil, err
	}
	st.ManifestFile.Data, st.LockFile.Data = manifestText, lockText
	if err := cmp.Or(st.parseManifest(), st.parseLock()); err != nil {
		return nil, err
	}
	return st, st.finish()
}

// One command may open a scope several times, and each time reads its files. These spare it the decoding.
var (
	recentLocks   lazy.Recent[manifest.LockFile]
	recentRecords lazy.Recent[Record]
)

func (st *Store) parseManifest() (err error) {
	s := st.Scope
	st.Declared, err = manifest.Parse(s.Show(s.Manifest()), st.ManifestFile.Data)
	return problem.Invalid.Mark(s.Aim(err))
}

func (st *Store) parseLock() (err error) {
	s, data := st.Scope, st.LockFile.Data
	if st.LockFile.Exists() || len(data) > 0 {
		var lock manifest.LockFile
		lock, err = recentLocks.Decode(data, func() (manifest.LockFile, error) { return manifest.ParseLockFile(s.Show(s.Lock()), data) })
		st.Locked, st.Profiles = lock.Entries, lock.Profiles
	}
	return problem.Invalid.Mark(s.Aim(err))
}

func (st *Store) readRecord() error {
	s := st.Scope
	file, err := readShared(st.Area, s.State(recordName), recentRecords.Share)
	if err != nil {
		return err
	}
	st.RecordFile, st.allExecutable = file, allExecutable(s.Env.FS, file)
	st.Recorded, err = recentRecords.Decode(file.Data, func() (Record, error) { return ParseRecord(s.Show(file.Path), file.Data) })
	return problem.Invalid.Mark(s.Aim(err))
}

// Inputs returns the paths that Open depends on, beside the user's own manifest.
func Inputs(s scope.Scope) []string {
	return []string{s.Manifest(), s.Lock(), s.State(recordName), s.Store(), s.Data("packs"), policy.Approvals(s.Env)}
}

// AwaitStamps waits, just after a change to one of the scopes, until what is read of them can be kept.
func AwaitStamps(scopes []scope.Scope) {
	for _, s := range scopes {
		if slices.ContainsFunc(Inputs(s), func(path string) bool { return watch.Take(path) == watch.Unsure }) {
			time.Sleep(watch.Settling)
			return
		}
	}
}

// OpenConflicted is Open for a scope whose manifest and lock may hold merge markers.
func OpenConflicted(ctx context.Context, s scope.Scope) (*Store, error) {
	st, err := read(s, false)
	if err != nil {
		return nil, err
	}
	ancestor := worktree.Git{}.Ancestor(ctx, st.ManifestFile.Path)
	if st.Declared, err = manifest.ResolveFrom(ancestor, s.Show(s.Manifest()), st.ManifestFile.Data); err != nil {
		return nil, problem.Invalid.Mark(s.Aim(err))
	}
	sides, err := manifest.LockSides(s.Show(s.Lock()), st.LockFile.Data)
	if err != nil {
		return nil, err
	}
	if len(sides) > 0 {
		st.takeSides(sides[0], sides[len(sides)-1])
	}
	return st, st.finish()
}

// takeSides reads a conflicted lock. Of a profile it takes our side, unless only theirs fits the manifest.
func (st *Store) takeSides(ours, theirs manifest.LockFile) {
	st.Locked, st.Rivals = ours.Entries, theirs.Entries
	st.Profiles, st.RivalProfiles = ours.Profiles, theirs.Profiles
	for name, table := range st.Declared.Profiles {
		if !ours.Profiles[name].From(table) && theirs.Profiles[name].From(table) {
			st.Profiles = st.Profiles.With(name, theirs.Profiles.Of(name))
		}
	}
	if _, chosen := st.Scope.ComingProfiles(); !chosen { // else both sides' policies would hold
		st.Scope = st.Scope.WithProfiles(st.Profiles)
	}
}

// follow adds to the manifest what its profiles have put into the lock, on either side of a conflict.
func (st *Store) follow() {
	lock := st.Locked
	if len(st.Rivals) > 0 {
		lock = maps.Clone(lock)
	}
	for key, rival := range st.Rivals {
		if len(st.Declared.Givers(key, lock.Get(key))) == 0 {
			lock[key] = rival
		}
	}
	st.Declared = st.Declared.Following(lock)
}

// read reads a scope's files and lists its folders. Unless told to parse them, it leaves the manifest and the lock as text.
func read(s scope.Scope, parse bool) (*Store, error) {
	st := &Store{Scope: s, Area: s.Area(nil), Locked: manifest.Lock{}}
	st.names, st.copies = sync.OnceValue(st.collectNames), sync.OnceValue(st.copiesBySkill)
	st.local = sync.OnceValue(func() LocalSwitches { return localSwitchesFor(s) })
	st.denials = sync.OnceValue(func() policy.Denials { return policy.LoadDenials(st.Scope.Env) })
	var manifestErr, lockErr, recordErr, foldersErr error
	parallel.Do( // the longest first
		func() {
			if st.LockFile, lockErr = readShared(st.Area, s.Lock(), recentLocks.Share); lockErr == nil && parse {
				lockErr = st.parseLock()
			}
		},
		func() {
			if st.ManifestFile, manifestErr = ReadFile(st.Area, s.Manifest()); manifestErr == nil && parse {
				manifestErr = st.parseManifest()
			}
		},
		func() { recordErr = st.readRecord() },
		func() { foldersErr = st.listFolders() },
	)
	return st, cmp.Or(recordErr, foldersErr, manifestErr, lockErr)
}

func (st *Store) listFolders() (err error) {
	s := st.Scope
	if st.Dir, err = st.Area.Resolve(s.Store()); err != nil {
		return err
	}
	if st.PackDir, err = st.Area.Resolve(s.Data("packs")); err != nil {
		return err
	}
	if st.Packs, err = Folders(s.Env.FS, st.PackDir); err != nil {
		return err
	}
	st.contents = map[string]func() Contents{}
	for i, name := range st.Packs {
		key := manifest.PackKey(name)
		st.Packs[i], st.contents[key] = key, sync.OnceValue(func() Contents { return st.readPack(key) })
	}
	entries, err := FolderEntries(s.Env.FS, st.Dir)
	st.links = make(map[string]bool, len(entries))
	for _, e := range entries {
		st.Folders, st.links[e.Name()] = append(st.Folders, e.Name()), !e.IsDir()
	}
	return err
}

func (st *Store) finish() (err error) {
	s := st.Scope
	if len(st.Locked)+len(st.Profiles) > 0 && !st.ManifestFile.Exists() {
		return problem.Invalid.With(fmt.Errorf("%s is there, but %s is not", s.Show(s.Lock()), s.Show(s.Manifest())),
			"restore the manifest, and commit the two together")
	}
	st.follow()
	st.addPlaceholders()
	if err := st.checkSpelling(); err != nil {
		return err
	}
	st.Settings, err = policy.Resolve(s, st.Declared)
	return err
}

// addPlaceholders counts among the store's links those of linked skills for which a file stands in.
func (st *Store) addPlaceholders() {
	for name, declared := range st.Declared.Skills {
		if !declared.Link || manifest.IsPack(name) || st.Holds(name) {
			continue
		}
		if placeholderTarget(st.FS(), st.Path(name)) != "" {
			i, _ := slices.BinarySearch(st.Folders, name)
			st.Folders, st.links[name] = slices.Insert(st.Folders, i, name), true
		}
	}
}

// checkSpelling refuses settings for an own skill whose folder is spelled another way. They would
// reach that folder on macOS and Windows, and be ignored elsewhere.
func (st *Store) checkSpelling() error {
	idle := map[string]string{}
	for name, declared := range st.Declared.Skills {
		if declared.Source == "" && !st.Holds(name) {
			idle[tree.Fold(name)] = name
		}
	}
	if len(idle) == 0 {
		return nil
	}
	for _, folder := range st.Folders {
		if name, ok := idle[tree.Fold(folder)]; ok {
			return problem.Invalid.With(fmt.Errorf("%s has settings for %+q, but the folder in %s is spelled %+q", st.Scope.Show(st.Scope.Manifest()), name, st.Scope.Show(st.Dir), folder),
				"rename the table or the folder, so that they agree")
		}
	}
	return nil
}
