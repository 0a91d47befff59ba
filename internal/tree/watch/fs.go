package watch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/internal/tree/bounded"
)

// Stat is os.Stat.
func (f *FS) Stat(path string) (fs.FileInfo, error) {
	f.record(path)
	return os.Stat(path)
}

// Exists reports whether Stat finds anything.
func (f *FS) Exists(path string) bool {
	_, err := f.Stat(path)
	return err == nil
}

// Lstat is os.Lstat.
func (f *FS) Lstat(path string) (fs.FileInfo, error) {
	if f.off() {
		return os.Lstat(path)
	}
	folderRecorded := f.has(filepath.Dir(path))
	f.recordLink(path)
	info, err := os.Lstat(path)
	isLink := err == nil && info.Mode()&fs.ModeSymlink != 0
	if isLink || folderRecorded && errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	f.record(path)
	return os.Lstat(path)
}

// Readlink is os.Readlink.
func (f *FS) Readlink(path string) (string, error) {
	f.recordLink(path)
	return os.Readlink(path)
}

// ReadDir is os.ReadDir. It records the entries' names and types; for more about one, call Lstat.
func (f *FS) ReadDir(dir string) ([]fs.DirEntry, error) {
	f.record(dir)
	return os.ReadDir(dir)
}

// Find returns the entries of a folder that have a name, in any letter case. While a file has exactly that name,
// only it is recorded, so that a skill costs one stamp and not two.
func (f *FS) Find(dir, name string) ([]fs.DirEntry, error) {
	info, err := f.Stat(filepath.Join(dir, name))
	if err != nil || info.IsDir() {
		f.record(dir)
	}
	entries, err := os.ReadDir(dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !strings.EqualFold(e.Name(), name) }), err
}

// ReadFile is bounded.ReadFile.
func (f *FS) ReadFile(path string, limit bounded.Limit) ([]byte, error) {
	f.record(path)
	return bounded.ReadFile(path, limit)
}

// ReadTree is tree.ReadSome. A nil keep accepts everything.
func (f *FS) ReadTree(dir string, keep func(path string, isDir bool) bool) (tree.Tree, error) {
	f.record(dir)
	return tree.ReadSome(dir, func(path string, isDir bool) bool {
		if keep != nil && !keep(path, isDir) {
			return false
		}
		f.record(filepath.Join(dir, path))
		return true
	})
}

// Dir is a folder of an FS, as an fs.FS.
type Dir struct {
	fsys  *FS
	path  string
	files fs.FS
}

// DirFS is os.DirFS.
func (f *FS) DirFS(dir string) Dir { return Dir{f, dir, os.DirFS(dir)} }

// Root is a Dir out of which no path or link leads.
type Root struct {
	Dir
	io.Closer
}

// OpenRoot is os.OpenRoot.
func (f *FS) OpenRoot(dir string) (Root, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		f.record(dir)
		return Root{}, err
	}
	return Root{Dir{f, dir, root.FS()}, root}, nil
}

// Open implements fs.FS.
func (d Dir) Open(name string) (fs.File, error) {
	d.fsys.record(filepath.Join(d.path, name))
	return d.files.Open(name)
}

// Stat implements fs.StatFS.
func (d Dir) Stat(name string) (fs.FileInfo, error) {
	d.fsys.record(filepath.Join(d.path, name))
	return fs.Stat(d.files, name)
}

// Lstat implements fs.ReadLinkFS.
func (d Dir) Lstat(name string) (fs.FileInfo, error) {
	d.fsys.recordLinks(filepath.Join(d.path, name))
	return fs.Lstat(d.files, name)
}

// ReadLink implements fs.ReadLinkFS.
func (d Dir) ReadLink(name string) (string, error) {
	d.fsys.recordLink(filepath.Join(d.path, name))
	return fs.ReadLink(d.files, name)
}

// EvalSymlinks is filepath.EvalSymlinks.
func (f *FS) EvalSymlinks(path string) (string, error) {
	if f.record(path) != Absent { // else it fails for as long as that holds, wherever the links lead
		f.recordLinks(path)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) { // as most agents' folders: one call, not one a level
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// RealPath is EvalSymlinks for a path whose end, or whose links' targets, may not exist.
func (f *FS) RealPath(path string) (string, error) {
	f.recordLinks(path)
	place, err := realPath(path)
	if err == nil && place != path {
		f.recordLinks(place)
	}
	return place, err
}

func realPath(path string) (string, error) {
	const maxLinks = 40
	start, rest := path, ""
	for links := 0; links < maxLinks; {
		if place, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(place, rest), nil
		}
		parent := filepath.Dir(path)
		if target, err := os.Readlink(path); err == nil {
			if parent, err = filepath.EvalSymlinks(parent); err != nil {
				return "", err
			}
			if !filepath.IsAbs(target) {
				target = filepath.Join(parent, target)
			}
			path, links = target, links+1
			continue
		}
		if parent == path {
			return filepath.Join(path, rest), nil
		}
		path, rest = parent, filepath.Join(filepath.Base(path), rest)
	}
	return "", fmt.Errorf("%s: its links form a loop", start)
}
