package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/tree"
)

// files is the backend of a local folder and of the embedded skills.
type files struct {
	fsys fs.FS
	dir  string // the real path of the root, if it is on disk
	held *held

	publishing bool // see Client
}

func openFolder(dir string) (files, error) {
	typed, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(typed)
	}
	if errors.Is(err, fs.ErrNotExist) {
		next := "check the path; a repository is owner/repo or a URL"
		if strings.ContainsAny(filepath.Base(typed), "#@") {
			next = "a folder takes no #ref or @name: choose a skill with -s NAME, and a ref through the repository's file:// URL"
		}
		return files{}, problem.With(errors.New("there is no such folder or archive"), next)
	}
	if err != nil {
		return files{}, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return files{}, problem.With(errors.New("it is a file, not a folder"), "name the folder that holds the skill")
	}
	f := files{fsys: os.DirFS(dir), dir: dir, held: new(held)}
	if f.has("HEAD") && f.has("objects") && f.has("refs") {
		return files{}, problem.With(errors.New("it is a bare git repository, with no files checked out"),
			"add it as file:///"+strings.TrimPrefix(filepath.ToSlash(dir), "/"))
	}
	return f, nil
}

func (f files) has(name string) bool {
	_, err := fs.Lstat(f.fsys, name)
	return err == nil
}

func (f files) list(_ context.Context, folders []*node) error {
	for _, dir := range folders {
		var entries []fs.DirEntry
		entries, dir.err = fs.ReadDir(f.fsys, dir.path)
		for _, e := range entries {
			switch {
			case e.Name() == ".git", f.publishing && e.Name() == "node_modules":
			case e.IsDir() && f.has(join(dir.path, e.Name())+"/pyvenv.cfg"): // a virtual environment works only where it was made
			case e.IsDir():
				dir.add(e.Name(), folder)
			case tree.Junk(join(dir.path, e.Name())):
			case e.Type().IsRegular():
				dir.add(e.Name(), regular)
			case e.Type()&fs.ModeSymlink != 0 && !strings.HasPrefix(e.Name(), ".#"): // Emacs's lock is a link to nothing
				dir.add(e.Name(), link)
			}
		}
	}
	return nil
}

func (f files) measure(_ context.Context, nodes []*node) error {
	for _, n := range nodes {
		var info fs.FileInfo
		info, n.err = fs.Lstat(f.fsys, n.path)
		if n.err == nil {
			n.size, n.exec = info.Size(), info.Mode()&0o100 != 0
		}
	}
	return nil
}

func (f files) read(ctx context.Context, nodes []*node) error {
	inMemory := f.held.fit(nodes)
	parallel.Each(len(nodes), func(i int) {
		switch n := nodes[i]; {
		case ctx.Err() != nil:
		case n.kind == link:
			n.content, n.err = f.readLink(n.path)
		default:
			n.content, n.err = f.readFile(n, inMemory)
		}
	})
	return ctx.Err()
}

func (f files) readFile(n *node, inMemory bool) (tree.File, error) {
	file := tree.File{Path: n.path, Open: func() (io.ReadCloser, error) { return f.fsys.Open(n.path) }}
	r, err := file.Open()
	if err != nil {
		return tree.File{}, err
	}
	defer r.Close()
	if inMemory {
		file, err = hold(n, r)
	} else {
		file.Sum, file.Size, err = tree.Hash(r)
	}
	if info, err := fs.Stat(f.fsys, n.path); err == nil && f.dir != "" {
		file.Withheld = tree.Withheld(info.Mode())
	}
	if err == nil && file.Size != n.size { // the limits were checked against that size
		err = problem.With(fmt.Errorf("%s changed while it was being read", n.path), "run the command again")
	}
	return file, err
}

// readLink makes an absolute target relative, so that one which stays inside the folder is seen to.
func (f files) readLink(name string) (tree.File, error) {
	target, err := fs.ReadLink(f.fsys, name)
	if resolved, err := filepath.EvalSymlinks(target); filepath.IsAbs(target) && err == nil {
		if relative, err := filepath.Rel(filepath.Dir(filepath.Join(f.dir, name)), resolved); err == nil {
			target = relative
		}
	}
	return tree.NewLink(name, filepath.ToSlash(target)), err
}

func (files) close() error { return nil }
