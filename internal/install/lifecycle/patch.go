package lifecycle

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/metier/metier/internal/inventory/reader"
	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/skill"
)

// Patch is a change to a skill's files. Its parts apply in this order, and every other byte stays.
// It cannot make the skill a draft, verified or always on. An own skill that was verified, or always on by its
// `type: repo`, gets the status "patched", and is neither until it is promoted again.
type Patch struct {
	Remove []string          // paths of supporting files
	Write  map[string][]byte // by path

	// From gives, by path in Write, the absolute place of a file whose bytes those are. If git ignores it there, or
	// others may not read it, the same holds in the skill.
	From map[string]string `json:",omitempty"`

	// Every Find, which must occur, becomes Replace. Path is the file; without one it is the body.
	Find, Replace, Path string
}

func (p Patch) paths() []string {
	paths := slices.AppendSeq(slices.Clone(p.Remove), maps.Keys(p.Write))
	if p.Find != "" {
		paths = append(paths, cmp.Or(p.Path, skill.FileName))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Patch edits a skill's files. A change to an installed skill is a local edit, which updates merge.
func (r *Local) Patch(ctx context.Context, m Mutation, patch Patch) (Result, error) {
	return Patching(patch).one(ctx, r, m)
}

// Patching is [Local.Patch] as an operation.
func Patching(patch Patch) Operation {
	return Operation{Active, func(_ context.Context, r *Local, m Mutation) change {
		return r.activeChange(m, change{operation: "patch", request: patch}, patch.paths(), patch.edit)
	}}
}

// edit makes the patch to a skill of a plan.
func (p Patch) edit(in *plan.Plan, s *plan.Skill) (Result, error) {
	if err := unpinned(s, p.paths()); err != nil {
		return Result{}, err
	}
	if s.Linked != "" {
		return Result{}, problem.Refusef(problem.ErrUnsupported, s.Name, "edit it there",
			"%s is linked to %s", s.Name, s.Linked)
	}
	files, err := p.apply(in.Store, s.Name, s.Files)
	if err != nil {
		return Result{}, problem.Refuse(problem.ErrInvalid, s.Name, err)
	}
	if err := checkGains(in.Store, s, files); err != nil {
		return Result{}, err
	}
	note := ""
	if in.Store.Own(s.Name) && s.Files.Digest() != files.Digest() {
		files, note, err = s.Unvouched(files, nil, store.Patched)
		if err != nil {
			return Result{}, problem.Refuse(problem.ErrInvalid, s.Name, fmt.Errorf("%s: %w", s.Name, err))
		}
	}
	s.Files = files
	result, err := admit(in, s)
	if err != nil {
		return Result{}, err
	}
	if note != "" {
		result.Notes = append(result.Notes, note)
	}
	if s.Locked != nil {
		result.Notes = append(result.Notes,
			"this is a local edit; "+in.Store.Scope.Command("diff "+s.Name+" --save")+" keeps it for every clone")
	}
	return result, nil
}

// checkGains refuses files that would give a skill what only a person can.
func checkGains(st *store.Store, s *plan.Skill, files tree.Tree) error {
	if err := checkFiles(st, s.Name, files); err != nil {
		return err
	}
	before, after := reviewState(st, s.Name, s.Files), reviewState(st, s.Name, files)
	if before != after && after != "" || before == store.Draft {
		return problem.Refusef(problem.ErrInvalid, s.Name, "only a promotion verifies a skill",
			"a patch cannot make %s %s", s.Name, cmp.Or(after, "active"))
	}
	now, err := st.Parse(s.Name, files)
	if err != nil {
		return err
	}
	was, err := st.Parse(s.Name, s.Files)
	wasRepo := err == nil && store.IsRepo(was)
	if store.IsRepo(now) && !wasRepo {
		next := "a person can, with " + st.Scope.Command("enable "+s.Name+" --load always")
		return problem.Refusef(problem.ErrInvalid, s.Name, next, "a patch cannot make %s always on", s.Name)
	}
	if err != nil {
		return nil //nolint:nilerr // the patch mends a skill that could not be read
	}
	if status := store.Status(was, true); store.AwaitsPromotion(status) && store.Status(now, true) != status {
		next := "a person can, with " + st.Scope.Command("promote "+s.Name)
		return problem.Refusef(problem.ErrInvalid, s.Name, next, "a patch cannot end the status %s of %s", status, s.Name)
	}
	return nil
}

// reviewState returns a skill's status if that is draft or verified, else "".
func reviewState(st *store.Store, name string, files tree.Tree) string {
	parsed, err := st.Parse(name, files)
	if err != nil {
		return ""
	}
	if status := store.Status(parsed, true); status == store.Draft || status == store.Verified {
		return status
	}
	return ""
}

func (p Patch) apply(st *store.Store, name string, files tree.Tree) (tree.Tree, error) {
	if len(p.paths()) == 0 || p.Find == "" && p.Replace != "" {
		return nil, fmt.Errorf("the patch of %s has nothing to find, write or remove", name)
	}
	for _, path := range p.Remove {
		f, err := reader.FileIn(name, files, path)
		if err != nil {
			return nil, err
		}
		if skill.IsFileName(f.Path) {
			return nil, fmt.Errorf("%s cannot lose its %s", name, f.Path)
		}
		files = files.Without(f.Path)
	}
	files, err := withFiles(files, p.Write, true)
	if err != nil {
		return nil, err
	}
	files = withOrigins(files, p.From)
	if p.Find == "" {
		return files, nil
	}
	f, err := reader.FileIn(name, files, cmp.Or(p.Path, skill.FileName))
	if err != nil {
		return nil, err
	}
	data, err := f.Bytes()
	if err != nil {
		return nil, err
	}
	head, text, where := []byte(nil), data, f.Path
	if parsed, err := st.Parse(name, files); err == nil && p.Path == "" && bytes.HasSuffix(data, []byte(parsed.Body)) {
		at := len(data) - len(parsed.Body)
		head, text, where = data[:at:at], data[at:], "the body"
	}
	find, replace := p.Find, p.Replace
	if crlf := bytes.Count(text, []byte("\r\n")); crlf > 0 && crlf == bytes.Count(text, []byte("\n")) {
		windows := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		find, replace = windows.Replace(find), windows.Replace(replace)
	}
	if !bytes.Contains(text, []byte(find)) {
		next := ""
		switch {
		case bytes.Contains(head, []byte(find)):
			next = "it is in the frontmatter; give " + skill.FileName + " as the path to change that"
		case !utf8.Valid(data):
			return nil, problem.Refusef(problem.ErrInvalid, name, "save it as UTF-8", "%s of %s is not UTF-8 text", f.Path, name)
		}
		return nil, problem.Refusef(problem.ErrInvalid, name, next, "%s of %s does not hold the text to find", where, name)
	}
	edited := append(head, bytes.ReplaceAll(text, []byte(find), []byte(replace))...)
	return withFiles(files, map[string][]byte{f.Path: edited}, true)
}

// withOrigins returns the files, with those at the given paths marked as copies of the user's files.
func withOrigins(files tree.Tree, from map[string]string) tree.Tree {
	for path, place := range from {
		f, written := files.Get(path)
		origin, err := filepath.EvalSymlinks(place)
		if !written || err != nil {
			continue
		}
		if info, err := os.Stat(origin); err == nil && info.Mode().IsRegular() {
			f.Origin, f.Withheld = origin, f.Withheld|tree.Withheld(info.Mode())
			files = files.With(f)
		}
	}
	return files
}

// Pin freezes a skill, or thaws it. The pin is in the scope's manifest, so the revision stays as it is.
func (r *Local) Pin(ctx context.Context, m Mutation, pinned bool) (Result, error) {
	return Pinning(pinned).one(ctx, r, m)
}

// Pinning is [Local.Pin] as an operation.
func Pinning(pinned bool) Operation {
	c := change{operation: "pin", request: pinned}
	if !pinned {
		c.operation = "unpin"
	}
	pin := func(p *plan.Plan, s *plan.Skill) (Result, error) {
		s.Declared.Pinned = pinned
		return active(p, s), nil
	}
	return Operation{Active, func(_ context.Context, r *Local, m Mutation) change {
		return r.activeChange(m, c, []string{skill.FileName}, pin)
	}}
}
